"""What damage does: resistance, temporary points, dying and concentration."""
