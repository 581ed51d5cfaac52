"""The Discord bot: an entry point over `CampaignService`."""
