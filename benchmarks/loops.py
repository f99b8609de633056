"""Programs with loops, beside the plain loop that a careful user would write, and with a Python for them its peers."""

import math
import statistics
import sys
from contextlib import closing
from pathlib import Path

from report import at_least, each_within, milliseconds, table
from section import Parts, Run
from worker import Row, RunError, Worker

SECONDS = 0.1  # For each repetition.
# The speed that each should have over its plain loop's. The LSTM has none.
PROGRAMS = {
    "filter_along_rows": 2,
    "filter_along_columns": 1,
    "solve_along_rows": 2,
    "solve_along_columns": 1,
    "mandelbrot": 3,
    "newton": 3,
    "heat_2d": 2.5,
    "heat_3d": 1.5,
    "fdtd": 2.5,
    "lorenz": 3,
    "hidden_markov": 0.8,
    "lstm": None,
}
PEERS = {"numba": "Numba", "jax": "JAX", "torch": "PyTorch"}


def time_peer(peer: str, name: str, ours: Row) -> float | None:
    with closing(Worker(peer, [sys.executable, "-B", Path(__file__).with_name("loop_peers.py"), peer])) as worker:
        row = worker.ask(name)
    if "checksum" in row and not math.isclose(row["checksum"], ours["checksum"], rel_tol=2e-3):
        raise RunError(f"{name}: {peer} gives {row['checksum']}, and weft {ours['checksum']}")
    return row.get("seconds")


def section(run: Run) -> Parts:
    peers = PEERS if run.has_peers else {}
    rows, shares, over_peers, first_calls = [], {}, {}, {}
    for name, target in PROGRAMS.items():
        if not run.chooses(f"loop_{name}"):
            continue
        ours = run.weft.ask(f"loop_{name}", 0 if run.is_check else SECONDS * run.repetitions)
        times = [ours.get("plain_seconds"), *(time_peer(peer, name, ours) for peer in peers)]
        speeds = [f"{time / ours['seconds']:.2f}" if time else "" for time in times]
        rows.append([f"`{name}`", milliseconds(ours["seconds"]), *speeds, f"{target or ''}"])
        first_calls[name] = ours["first_call"] - ours["seconds"]
        if target:
            shares[name] = ours["plain_seconds"] / ours["seconds"] / target
        if peers:
            over_peers[name] = min(time for time in times[1:] if time) / ours["seconds"]
    if rows:
        yield "Loops: weft's time, and its speed over each other's."
        yield table(["program", "ms", "plain loop", *peers.values(), "target"], rows)
    yield from each_within("each loop's speed over the plain one's, as a share of its target", shares, 1)
    yield from each_within("the seconds that a loop's first call takes more", first_calls, 1, is_upper=True)
    if "lstm" in over_peers:
        yield at_least("the LSTM's speed over the faster peer's", over_peers["lstm"], 1.3)
    if over_peers:
        yield at_least("loops over the faster peer, geometric mean", statistics.geometric_mean(over_peers.values()), 2)
