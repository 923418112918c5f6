"""Arguments and exit codes. Each command is a thin layer over a function of `pqboard.api`."""
