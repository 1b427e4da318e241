"""Boards and verdicts for people to read. Nothing here decides anything."""
