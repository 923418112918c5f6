"""Showing text that came from a user's file."""


def printable(text: str) -> str:
    """Names from a file stay text: one line, no terminal escape, and nothing that XML forbids."""
    return "".join(each if each.isprintable() else ascii(each)[1:-1] for each in text)
