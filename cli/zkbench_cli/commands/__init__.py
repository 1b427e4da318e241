"""The commands, one module for each job. Heavy imports stay inside the functions."""
