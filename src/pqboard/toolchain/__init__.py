"""Finds Renode and the compilers, and turns a configuration into an ELF."""
