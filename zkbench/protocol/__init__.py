"""The protocol: what is written to a ledger, what a proof states, and which entries are allowed.

Nothing in this package reads a file, a clock or a random number.
"""
