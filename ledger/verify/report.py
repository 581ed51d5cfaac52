"""What a verification found, and what it could not prove."""

from bisect import insort
from typing import Literal, get_args

from msgspec import Struct, field

from rollbook.domain.levers import Lever

MAX_PROBLEMS = 100
MAX_EXAMPLES = 20

ProofStatus = Literal[
    "witnessed",
    "proven",
    "sealed",
    "unproven",
    "withheld",
    "typed",
    "imported",
    "own_words",
    "rerolls",
    "kept",
]
ReportTopic = ProofStatus | Lever

REPORT_TOPICS: tuple[ReportTopic, ...] = (*get_args(ProofStatus), *get_args(Lever))


class Problem(Struct, frozen=True):
    n: int
    message: str


class TopicTally(Struct):
    """The `count` of one topic's events, and the numbers of the first `MAX_EXAMPLES` `events`."""

    count: int = 0
    events: list[int] = []


class DeviceSummary(Struct):
    """The outcomes of the calls that one device answered.

    `witnessed_roll_count` counts the rolls that include the device's value. `unwitnessed_rolls`
    lists the event numbers of those that do not, in sessions that the device witnessed.
    """

    answered_count: int = field(default=0, name="answered")
    completed_count: int = field(default=0, name="completed")
    witnessed_roll_count: int = field(default=0, name="rolls")
    lapsed_calls: list[int] = field(default=[], name="broken_off")
    unwitnessed_rolls: list[int] = field(default=[], name="without")


class Report(Struct):
    """The result of verifying a record.

    `last_matched_n` is the last event covered by a matching receipt, and `first_unmatched_n` is the
    first whose receipt does not match. Up to event `since`, the dice and rules were treated as
    already verified.
    """

    event_count: int
    command_count: int = 0
    receipt: str | None = None
    matched_receipt_count: int = 0
    last_matched_n: int = 0
    first_unmatched_n: int = 0
    since: int | None = None
    last_valid_n: int | None = None
    caches_checked: bool = False
    problems: list[Problem] = []
    tallies: dict[ReportTopic, TopicTally] = {}
    device: DeviceSummary | None = None

    @property
    def ok(self) -> bool:
        return not self.problems

    def add_problem(self, n: int, message: str, *, in_events: bool = True) -> None:
        """Add a problem at event `n`. `problems` stays sorted by event number.

        Pass `in_events=False` for a problem with a cache or a receipt, which does not change
        `last_valid_n`.
        """
        if in_events and (self.last_valid_n is None or n <= self.last_valid_n):
            self.last_valid_n = n - 1
        insort(self.problems, Problem(n, message), key=lambda problem: problem.n)
        del self.problems[MAX_PROBLEMS:]

    def add_to_tally(self, topic: ReportTopic, n: int) -> None:
        tally = self.tallies.get(topic) or self.tallies.setdefault(topic, TopicTally())
        tally.count += 1
        if tally.count <= MAX_EXAMPLES:
            tally.events.append(n)

    def add_counts(self, later: Report) -> None:
        """Add the counts and tallies in `later`, a report on the events that follow."""
        self.command_count += later.command_count
        for topic, later_tally in later.tallies.items():
            tally = self.tallies.setdefault(topic, TopicTally())
            tally.count += later_tally.count
            tally.events = (tally.events + later_tally.events)[:MAX_EXAMPLES]
        if self.device and later.device:
            self.device.answered_count += later.device.answered_count
            self.device.completed_count += later.device.completed_count
            self.device.witnessed_roll_count += later.device.witnessed_roll_count
            self.device.lapsed_calls += later.device.lapsed_calls
            self.device.unwitnessed_rolls += later.device.unwitnessed_rolls

    def get_count(self, topic: ReportTopic) -> int:
        return self.tallies[topic].count if topic in self.tallies else 0
