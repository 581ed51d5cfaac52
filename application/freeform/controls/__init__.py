"""A freeform campaign's buttons and forms in the room."""
