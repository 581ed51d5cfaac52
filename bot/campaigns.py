"""Finds and creates the campaigns that one process serves."""

from collections.abc import Callable, Iterator
from contextlib import ExitStack
from functools import partial

from msgspec.structs import replace

from rollbook.application.execution.new_campaign import create_campaign
from rollbook.bot.channel import BINDING_KEY, Binding
from rollbook.domain.core.errors import LedgerError, Refused
from rollbook.ledger.ledger import Ledger
from rollbook.ledger.location import Location, iter_records, open_record, require_writable
from rollbook.ledger.record import Record
from rollbook.ledger.stores.settings import SettingStore
lazy from rollbook.ledger.stores.postgres.server import PooledServer


class CampaignDirectory:
    """The campaigns at `location`: a directory of ledgers, a database, or just one campaign."""

    def __init__(self, location: Location, warn: Callable[[str], None]) -> None:
        self._location, self._warn = location, warn
        self.is_single = bool(location.campaign) if location.is_url else not location.path.is_dir()
        self._server: PooledServer | None = None

    def close(self) -> None:
        """Close the connection pool that the campaigns of a database share."""
        if self._server:
            self._server.close()

    def open_bound_ledgers(self) -> list[tuple[Ledger, Binding]]:
        """Open each campaign that has a channel.

        If two have the same channel, as a ledger and its copy do, neither is served.
        """
        bound_by_channel: dict[int, list[tuple[Ledger, Binding]]] = {}
        for location in self._iter_locations():
            try:
                if bound := _keep_if_bound(self._open_record(location)):
                    bound_by_channel.setdefault(bound[1].channel_id, []).append(bound)
            except LedgerError as error:
                if not self.is_single:
                    self._warn(f"A campaign is not served. {error.message}")
                elif error.code != "missing":
                    raise
        for channel_id, candidates in bound_by_channel.items():
            if len(candidates) > 1:
                names = " and ".join(ledger.source.name for ledger, _ in candidates)
                self._warn(f"Channel {channel_id} is not served: {names} are bound to it.")
                for ledger, _ in candidates:
                    ledger.close()
        return [candidates[0] for candidates in bound_by_channel.values() if len(candidates) == 1]

    def find_single_ledger(self) -> Ledger | None:
        """Open the one campaign that is served, if there is only one and it exists."""
        try:
            return require_writable(open_record(self._location)) if self.is_single else None
        except LedgerError as error:
            if error.code != "missing":
                raise
            return None

    def create_ledger(
        self, channel_id: int, name: str, system: str, preset: str, gm: str, *, ready_made: bool
    ) -> Ledger:
        """Create a channel's campaign. Its location depends on nothing that a user types."""
        location, key = self._location, f"discord-{channel_id}"
        if not self.is_single and location.is_url:
            location = replace(location, campaign=key)
        elif not self.is_single:
            location = Location(str(location.path / f"{key}.rollbook"))
        try:
            create_campaign(location, name, system, preset, gm, ready_made=ready_made).close()
        except Refused as refusal:
            if refusal.code != "exists":
                raise
            self._warn(refusal.message)  # It names a path, which only the terminal may show.
            raise Refused("This channel has a ledger that the bot does not serve.") from None
        return require_writable(self._open_record(location))

    def _open_record(self, location: Location) -> Record:
        if self.is_single or not location.is_url:
            return open_record(location)
        self._server = self._server or PooledServer(location.ledger)
        ledger = Ledger(self._server.open_pooled_store(location.campaign))
        ledger.reopen = partial(open_record, location)
        return ledger

    def _iter_locations(self) -> Iterator[Location]:
        if self.is_single:
            yield self._location
        elif self._location.is_url:
            names = [name for name, _ in iter_records(self._location)]
            yield from (replace(self._location, campaign=name) for name in names)
        else:
            yield from map(Location, map(str, sorted(self._location.path.glob("*.rollbook"))))


def bind_ledger(ledger: Ledger, channel_id: int, gm_id: int, gm_name: str) -> Binding:
    """Bind `ledger` to a channel. If that is its channel already, only the GM changes."""
    settings = SettingStore(ledger.store)
    binding = settings.find_value(BINDING_KEY, Binding)
    if binding and binding.channel_id == channel_id:
        binding = replace(binding, gm_id=gm_id, gm_name=gm_name)
    else:
        head = ledger.get_head()
        binding = Binding(channel_id, gm_id, gm_name, cursor=head, marked_through=head)
    settings.save_value(BINDING_KEY, binding)
    return binding


def _keep_if_bound(record: Record) -> tuple[Ledger, Binding] | None:
    """Return `record` with its binding, or close it if it has none."""
    with ExitStack() as stack:
        ledger = require_writable(stack.enter_context(record))
        if binding := SettingStore(ledger.store).find_value(BINDING_KEY, Binding):
            stack.pop_all()
            return ledger, binding
    return None
