"""The route by which a player's device offers a value for the dice, and answers a call."""

import re

from rollbook.domain.core.errors import BadUsage
from rollbook.domain.dice.derivation import is_32_byte_hex
from rollbook.ledger.stores.offers import Heartbeat
from rollbook.web.context import RequestContext


def receive_heartbeat(context: RequestContext) -> dict[str, object]:
    heartbeat, offers = context.decode_body(Heartbeat), context.ledger.offers
    if not (re.fullmatch(r"[0-9a-f]{8,32}", heartbeat.device) and 0 <= heartbeat.serial < 2**31):
        raise BadUsage("`device` is 8 to 32 hex digits, and `serial` a whole number from 0.")
    if not all(map(is_32_byte_hex, filter(None, (heartbeat.offer, heartbeat.answer)))):
        raise BadUsage("`offer` and `answer` are each 64 hex digits, or empty.")
    if heartbeat.serial == 0:
        offers.delete_expired_offers()
    offers.save_heartbeat(context.seat.name, heartbeat)
    return {"slow": offers.is_paused_as_slow(context.seat.name, heartbeat.device)}
