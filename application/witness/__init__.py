"""A player's witness, without its transport: its secret value, and its findings on each roll."""
