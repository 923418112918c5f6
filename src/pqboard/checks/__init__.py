"""The checks. Each takes a target, so a user's ELF goes the same way as the built-in firmware."""
