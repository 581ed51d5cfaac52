"""The rules of each game: commands, events, state, `decide` and `History`. No input or output."""
