"""Initiative, and the order of turns in a fight."""
