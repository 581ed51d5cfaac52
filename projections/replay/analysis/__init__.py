"""Analysis of a fight: its frames, sides, stars and turning point."""
