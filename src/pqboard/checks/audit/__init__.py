"""The constant-time audit: where secrets reach branches, addresses, divisions and IT slots."""
