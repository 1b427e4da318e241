"""`python -m zkbench_cli`."""

from zkbench_cli.main import main

main()
