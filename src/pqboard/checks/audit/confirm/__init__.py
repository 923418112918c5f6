"""Confirming findings: two runs that differ only in secrets, and that differ at the instruction."""
