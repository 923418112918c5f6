"""The virtual board, and the serial client that talks to it or to a real kit."""
