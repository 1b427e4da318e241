"""The demonstration: its story, and a quiz written for it."""
