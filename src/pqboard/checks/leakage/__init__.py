"""Power leakage: TVLA over simulated traces, their export, and a template attack."""
