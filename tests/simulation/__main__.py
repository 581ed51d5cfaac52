"""A long simulation: `python -m tests.simulation --seed 7 --events 100000`."""

import secrets
from pathlib import Path
from tempfile import TemporaryDirectory

import click

from tests.simulation.simulation import GROUPS, Simulation


@click.command()
@click.option("--seed", default=lambda: secrets.randbelow(10**6), type=int, help="Default: random.")
@click.option("--events", default=100_000, type=click.IntRange(5_000), help="In each campaign.")
@click.option("--game", "games", multiple=True, type=click.Choice(list(GROUPS)))
def simulate(seed, events, games):
    """Play each game through undos, restarts, lost caches and failed writes."""
    for game in games or GROUPS:
        print(f"--game {game} --seed {seed} --events {events}", flush=True)
        with TemporaryDirectory() as directory:
            simulation = Simulation(game, seed, Path(directory))
            receipt = simulation.run(events)
        counts = (
            f"{name.replace('_', ' ')} {count:,}"
            for name, count in simulation.operation_counts.most_common()
        )
        print(f"  {', '.join(counts)}\n  verified, with the receipt {receipt}")


simulate()
