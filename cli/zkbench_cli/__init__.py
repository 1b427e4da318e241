"""The `zkbench` command. Each command is a thin layer over a typed function."""
