"""Analysis of a session: its attempts, damage, participants and corrections."""
