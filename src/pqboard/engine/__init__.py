"""Calls one function of an ELF in Unicorn, counting instructions and modelled cycles."""
