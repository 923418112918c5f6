"""Targets, results, ELF reading and paths: what every other layer shares."""
