"""Where the link of `sources` puts the symbols that nothing defines."""

# One below the other, where there is no memory, so that a call or a load of one crashes.
UNDEFINED_END, UNDEFINED_BYTES = 0x07F00000, 0x1000
