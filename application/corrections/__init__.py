"""Computing and applying the remedy for a ruling or a correction."""
