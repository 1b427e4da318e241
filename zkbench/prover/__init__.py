"""Witnesses, proving back ends, and the tools that compile circuits and make their keys."""
