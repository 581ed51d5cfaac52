"""Backing up, transferring and salvaging a campaign."""
