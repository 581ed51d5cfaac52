"""What-if simulation: replays later commands with other faces for a roll, and stores nothing."""
