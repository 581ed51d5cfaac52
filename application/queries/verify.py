"""The input parsing and JSON output of `verify`, shared by the CLI and the Python API."""

from typing import Any

from msgspec import to_builtins

from rollbook.domain.core import limits
from rollbook.domain.core.errors import BadUsage, Refused
from rollbook.domain.core.message import CommandLine
from rollbook.ledger.chain import Receipt, find_receipts
from rollbook.ledger.verify.report import REPORT_TOPICS, Report, ReportTopic

_COUNTED_TOPICS: tuple[ReportTopic, ...] = (
    "witnessed",
    "proven",
    "sealed",
    "unproven",
    "withheld",
    "lapsed",
)


def build_report_json(report: Report) -> dict[str, Any]:
    notable = (
        topic
        for topic in REPORT_TOPICS
        if topic not in ("witnessed", "proven") and report.get_count(topic)
    )
    return {
        "ok": report.ok,
        "events": report.event_count,
        "problems": to_builtins(report.problems),
        **{topic: report.get_count(topic) for topic in _COUNTED_TOPICS},
        "since": report.since,
        "last_sound": report.last_valid_n,
        "receipts": report.matched_receipt_count,
        "receipt": report.receipt,
        "device": to_builtins(report.device),
        "notable": {topic: to_builtins(report.tallies[topic]) for topic in notable},
    }


def parse_receipts(text: str) -> list[Receipt]:
    try:
        receipts = find_receipts(text)
    except Refused as refusal:
        raise BadUsage(refusal.content) from None
    if not receipts:
        raise BadUsage(
            f"{limits.quote_input(text)} is not a receipt: that is a number, a colon and 32 hex "
            "digits, as every recording command prints."
        )
    return receipts


def parse_single_receipt(text: str) -> Receipt:
    if len(receipts := parse_receipts(text)) > 1:
        raise BadUsage(
            t"Give one receipt to start from: the one that your last {CommandLine('verify')} "
            t"ended with."
        )
    return receipts[0]
