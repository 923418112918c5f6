"""Saved results as one HTML page, with no script and nothing to download."""
