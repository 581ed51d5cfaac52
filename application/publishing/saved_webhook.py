"""The webhook that the GM has saved for a campaign. It is in no event and no export."""

from rollbook.application.webhook_url import validate_webhook_url
from rollbook.ledger.ledger import Ledger
from rollbook.ledger.stores.settings import SettingStore

_SETTING_KEY = "webhook"


def find_webhook_url(ledger: Ledger) -> str | None:
    return SettingStore(ledger.store).find_value(_SETTING_KEY, str) or None


def save_webhook_url(ledger: Ledger, url: str) -> None:
    SettingStore(ledger.store).save_value(_SETTING_KEY, validate_webhook_url(url))


def delete_webhook_url(ledger: Ledger) -> None:
    SettingStore(ledger.store).save_value(_SETTING_KEY, "")
