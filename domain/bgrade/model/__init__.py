"""B-Grade's data: sheets, content, declared actions, sets and the state of a round."""
