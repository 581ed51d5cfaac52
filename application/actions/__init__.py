"""The actions that all games share."""
