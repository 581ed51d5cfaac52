"""The pages of a campaign's site, other than its recaps."""
