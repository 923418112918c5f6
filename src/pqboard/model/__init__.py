"""The reference scheme, its failure rates and its vector files."""
