"""B-Grade's buttons and forms in the room."""
