"""What is sent to and received from Discord. Nothing here knows a campaign."""
