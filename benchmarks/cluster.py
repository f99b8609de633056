"""Times weft on two MPI processes beside one process with two threads, and beside plain loops that call MPI.

mpi/ has the programs. From their messages it then works out a model of weak scaling.
"""

import argparse
import json
import math
import os
import statistics
import subprocess
import sys
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from report import Target, at_least, milliseconds, page, table

DELAYED_HOSTS = Path(__file__).resolve().parent.parent / "scripts" / "delayed_hosts.py"
# The side of a grid, or the number of points.
SIZES = {"heat": 2048, "iterate": 2048, "kmeans": 400_000, "gradients": 1536}
DELAYED_SIZE = 1700  # A step of the plain loop should take about 1 ms.
SMALL_SIZE = 256

# The model's network.
LATENCY, BYTES_PER_SECOND = 2e-6, 10e9

Figures = dict[str, float]


@dataclass
class Bench:
    program: Path
    mpiexec: str
    rounds: int
    seconds: float

    def run(self, name: str, size: int, side: str, is_delayed: bool = False) -> Figures:
        launcher = [] if side == "threads" else [self.mpiexec, "-n", "2"]
        if is_delayed:
            launcher = [sys.executable, str(DELAYED_HOSTS), "2", "1"]
        variables = {"WEFT_NUM_THREADS": "2" if side == "threads" else "1"}
        variables |= {"OMPI_ALLOW_RUN_AS_ROOT": "1", "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM": "1"}
        command = [*launcher, str(self.program), name, str(size), side, str(self.seconds)]
        figures: Figures = json.loads(subprocess.check_output(command, env=os.environ | variables))
        return figures

    def take_turns(self, name: str, size: int, sides: list[str], is_delayed: bool = False) -> "Turns":
        turns = [{side: self.run(name, size, side, is_delayed) for side in sides} for _ in range(self.rounds)]
        results = {side: turns[0][side]["result"] for side in sides}
        if results.get("threads", results["processes"]) != results["processes"]:
            sys.exit(f"{name}: two processes do not give the bits of one: {results}")
        if not math.isclose(results["processes"], results["hand"], rel_tol=1e-3):
            sys.exit(f"{name}: the plain loop gives another result: {results}")
        return Turns(turns)


@dataclass
class Turns:
    turns: list[dict[str, Figures]]

    def median(self, side: str, figure: str = "seconds") -> float:
        return statistics.median(turn[side][figure] for turn in self.turns)

    def speed_over(self, side: str) -> float:
        return statistics.median(turn[side]["seconds"] / turn["processes"]["seconds"] for turn in self.turns)

    def cells(self, others: list[str]) -> list[str]:
        pairs = ([milliseconds(self.median(side)), f"{self.speed_over(side):.2f}"] for side in others)
        return [milliseconds(self.median("processes")), *(cell for pair in pairs for cell in pair)]


def modelled_efficiency(name: str, measured: Turns, scatter_seconds: float, processes: int) -> float:
    """Each process keeps the part that it had, and the first axis grows. Nothing overlaps."""
    messages, sent, rounds = (measured.median("processes", figure) for figure in ("messages", "bytes", "rounds"))
    tree = math.ceil(math.log2(processes))
    # An inner process has two neighbours, and an agreement goes up a tree and down again.
    added = 2 * (messages * LATENCY + sent / BYTES_PER_SECOND) + rounds * 2 * tree * LATENCY
    if name == "gradients":  # Two sums, whose blocks every process receives and adds up, at 2 ns each.
        added += 2 * processes * SIZES[name] / 2 / 1024 * (8 / BYTES_PER_SECOND + 2e-9)
    if name == "kmeans":  # The sums of the clusters pass through each process in turn.
        added += (processes - 2) * (scatter_seconds + LATENCY + sent / BYTES_PER_SECOND)
    step = measured.median("processes")
    return step / (step + added)


def report(bench: Bench, has_delay: bool) -> Iterator[str | Target]:
    sides = ["processes", "threads", "hand"]
    measured = {name: bench.take_turns(name, size, sides) for name, size in SIZES.items()}
    small = bench.take_turns("heat", SMALL_SIZE, sides)
    rows = [[name, *turns.cells(sides[1:])] for name, turns in [*measured.items(), (f"heat, {SMALL_SIZE}", small)]]
    yield table(["ms for a step", "2 processes", "2 threads", "speed", "plain MPI", "speed"], rows)
    for name, turns in measured.items():
        yield at_least(f"`{name}` over two threads", turns.speed_over("threads"), 0.85)
        yield at_least(f"`{name}` over plain MPI", turns.speed_over("hand"), 1)
        memory = 2 * turns.median("processes", "peak") / turns.median("threads", "peak")
        yield Target(f"`{name}`: memory over its share", "1.2 or less", f"{memory:.2f}", memory <= 1.2, True)

    if has_delay:
        delayed = {
            name: bench.take_turns(name, DELAYED_SIZE, ["processes", "hand"], True) for name in ("heat", "iterate")
        }
        rows = [[name, *turns.cells(["hand"])] for name, turns in delayed.items()]
        yield table(["with 1 ms of delay", "2 processes", "plain MPI", "speed"], rows)
        yield at_least("`iterate` over plain MPI, with delay", delayed["iterate"].speed_over("hand"), 1.6)

    scatter_seconds = bench.run("scatter", SIZES["kmeans"], "processes")["seconds"] / 2
    counts = (10, 100, 1000)
    rows = [
        [
            name,
            *(f"{turns.median('processes', figure):.4g}" for figure in ("messages", "bytes", "rounds")),
            *(f"{modelled_efficiency(name, turns, scatter_seconds, count):.2f}" for count in counts),
        ]
        for name, turns in measured.items()
    ]
    yield f"A model of weak scaling. A process's turn at the sums of k-means took {milliseconds(scatter_seconds)} ms."
    yield table(["for a step", "messages", "bytes", "rounds", *(f"model: {count}" for count in counts)], rows)


def main() -> None:
    parser = argparse.ArgumentParser(prog="./dev bench --mpi", description=__doc__)
    parser.add_argument("folder", type=Path, help=argparse.SUPPRESS)
    parser.add_argument("--mpi", action="store_true", help=argparse.SUPPRESS)
    parser.add_argument("--rounds", type=int, default=7, help="the turns that each side takes")
    parser.add_argument("--no-delay", action="store_true", help="leave out the hosts with a delay, which need root")
    arguments = parser.parse_args()
    if arguments.rounds < 1:
        parser.error("--rounds must be 1 or more")
    bench = Bench(arguments.folder.resolve() / "weft-cluster", "mpirun.openmpi", arguments.rounds, seconds=0.4)
    parts = list(report(bench, not arguments.no_delay))
    print(page(parts))
    if any(isinstance(part, Target) and part.is_required and not part.is_met for part in parts):
        sys.exit("a process holds too much")


if __name__ == "__main__":
    main()
