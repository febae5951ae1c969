"""The command line. `commands/` has one module for each command, and the modules here are their parts."""
