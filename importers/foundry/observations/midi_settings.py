"""What the settings of Midi-QOL hide on the players' screens, though the messages store it."""

from msgspec import Struct, field
from msgspec.structs import replace

from rollbook.domain.imported.observations import (
    AttemptObservation,
    DamageRollObserved,
    InitiativeObserved,
)
from rollbook.importers.foundry.observations.chat_log import ChatLog, LogEntry, convert_flags

_GM_ONLY_MODES = ("whisper", "gmOnly")
_DISPLAYS_WITH_TOTAL = {
    *("none", "details", "detailsDSN", "attackTotalOnly"),
    *("full", "hideFormula", "attackTotal"),
}


class MidiSettings(Struct, rename="camel"):
    """Version 13 replaced `hide_roll_details` with the two `gm_..._display` settings."""

    auto_check_hit: str = "all"
    auto_check_saves: str = "all"
    display_save_dc: bool = field(name="displaySaveDC", default=True)
    display_hit_result_numeric: bool = False
    hide_roll_details: str = "none"
    gm_attack_display: str = "full"
    gm_damage_display: str = "full"

    @property
    def hides_hits(self) -> bool:
        return self.auto_check_hit in _GM_ONLY_MODES

    @property
    def hides_saves(self) -> bool:
        return self.auto_check_saves in _GM_ONLY_MODES

    @property
    def hides_gm_dice(self) -> bool:
        displays = (self.hide_roll_details, self.gm_attack_display, self.gm_damage_display)
        return displays != ("none", "full", "full")

    @property
    def hides_gm_totals(self) -> bool:
        return not {self.hide_roll_details, self.gm_attack_display} <= _DISPLAYS_WITH_TOTAL

    @property
    def hides_gm_damage(self) -> bool:
        is_hidden = self.hide_roll_details in ("all", "d20AttackOnly")
        return is_hidden or self.gm_damage_display == "hidden"


STRICTEST_SETTINGS = MidiSettings(
    "whisper", "whisper", display_save_dc=False, hide_roll_details="all"
)


def load_midi_settings(log: ChatLog) -> MidiSettings:
    value = log.documents.settings.get("midi-qol.ConfigSettings")
    return convert_flags(value, MidiSettings, "Midi-QOL settings")


def hide_gm_rolls(entry: LogEntry, settings: MidiSettings) -> None:
    """Make secret the parts of the rolls in the GM's `entry` that `settings` hide."""
    if not settings.hides_gm_dice:
        return
    for roll in entry.rolls:
        if not (roll.roller and roll.roller.role == "hero" and roll.roller != entry.speaker):
            roll.mark_secret()
    for observation in entry.observations:
        match observation.public:
            case DamageRollObserved() if settings.hides_gm_damage:
                observation.public = None
            case AttemptObservation() | InitiativeObserved() as public if settings.hides_gm_totals:
                if public.actor == entry.speaker:
                    observation.public = replace(public, total=None)
