"""The benchmark of every feature and every speed target. See `docs/performance.md`."""

import compileall
import os
import platform
import sys
import time
import traceback
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import click

from benchmarks import targets
from benchmarks.campaigns import Campaigns
from benchmarks.features import compare_features
from benchmarks.figures import Comparison, format_feature_table, format_target_table
from benchmarks.room import compare_room_latencies

_PARTS = ("features", "play", "replay", "release", "room", "growth")
_EXISTING_PATH = click.Path(exists=True, resolve_path=True, path_type=Path)


@click.command()
@click.argument("cache_directory", required=False, type=click.Path(file_okay=False, path_type=Path))
@click.option("--baseline", type=_EXISTING_PATH, help="An earlier release's `rollbook` executable.")
@click.option("--world", type=_EXISTING_PATH, help="A Foundry world for both versions to import.")
@click.option("--sessions", default=500, type=click.IntRange(5), help="Those of a long campaign.")
@click.option("--only", multiple=True, type=click.Choice(_PARTS), help="Run only this part.")
def run_benchmark(
    cache_directory: Path | None,
    baseline: Path | None,
    world: Path | None,
    sessions: int,
    only: tuple[str, ...],
) -> None:
    """Print the results as Markdown, and fail if a target is missed.

    CACHE_DIRECTORY keeps the generated campaigns. Delete it after a change to the rules.
    """
    for package_path in Path(__file__).parents[1].glob("*/__init__.py"):
        compileall.compile_dir(package_path.parent, quiet=2)  # No first run should pay for this.
    results: dict[str, list[Comparison]] = {}
    has_failed = False
    with TemporaryDirectory() as directory:
        cache_directory = (cache_directory or Path(directory)).resolve()
        cache_directory.mkdir(parents=True, exist_ok=True)
        campaigns = Campaigns(cache_directory, Path(directory), sessions)
        parts = {
            "features": compare_features,
            "play": targets.compare_play_commands,
            "replay": targets.compare_replays,
            "room": compare_room_latencies,
            "growth": targets.compare_growth,
        }
        if baseline:
            parts["release"] = partial(targets.compare_with_release, release=baseline, world=world)
        for name in filter(parts.__contains__, only or _PARTS):
            start_time = time.monotonic()
            try:
                results.setdefault(name, []).extend(parts[name](campaigns))
            except Exception:  # The results so far took minutes, so they are still printed.
                traceback.print_exc()
                has_failed = True
            print(f"Measured {name} in {time.monotonic() - start_time:.0f} s", file=sys.stderr)
    features = results.pop("features", [])
    ratios = [row for rows in results.values() for row in rows]
    ratios += targets.compare_republishing(features)
    system = f"{platform.system()} {platform.machine()}, {os.process_cpu_count()} cores"
    print(f"Measured on {system}, with Python {platform.python_version()}.")
    if features:
        print(f"\n## One evening → {sessions} sessions, slowest first\n")
        print(*format_feature_table(features), sep="\n")
    print("\n## Targets\n", *format_target_table(ratios), sep="\n")
    has_missed = any(row.is_target_missed or row.is_memory_exceeded for row in (*features, *ratios))
    sys.exit(has_failed or has_missed)


if __name__ == "__main__":
    run_benchmark()
