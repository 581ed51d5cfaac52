"""The write path behind `CampaignService`: resolving, previewing, batching and storing."""
