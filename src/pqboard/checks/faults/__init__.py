"""Single-fault campaigns, and the search for ineffective faults."""
