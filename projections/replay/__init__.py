"""Fight replays: a fight's timeline, and its rendering as text, JSON and HTML."""
