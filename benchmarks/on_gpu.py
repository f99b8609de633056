"""Times weft on a GPU beside torch.compile, PyTorch's own kernels and XLA, and checks every result."""

import argparse
import json
import multiprocessing
import os
import statistics
import sys
import tempfile
from concurrent.futures import ProcessPoolExecutor, wait
from pathlib import Path

import gpu_peers
from gpu_workloads import OWN, SMALL, USUAL, VARIANTS, WORKLOADS
from peer_tables import LEFT_OUT, PEER_NAMES
from report import milliseconds, table
from worker import Row, RunError, Worker

SETS = {"usual": USUAL, "own": OWN, "variants": VARIANTS}
MOST_WORKERS = 12
TARGETS = (
    "Targets on an H100: 85% of a copy's rate where memory is the bound; a mean of 1.3, and none under 0.8; for "
    "product.bfloat16, 0.9 of PyTorch and 0.5 without libraries; for attention, 0.6 of PyTorch's kernel; 0.004 ms for "
    "triad_16."
)


def ratio(row: Row) -> float:
    return float(min(row["peers"].values()) / row["seconds"])


def cells(row: Row) -> list[str]:
    share = row["bytes"] / row["seconds"] / row["copy_bytes_per_second"]
    is_streaming = WORKLOADS[row["workload"]].group != "contraction" and row["workload"] not in SMALL
    alone = row.get("seconds_without_libraries")
    ours = milliseconds(row["seconds"]) + (f" ({milliseconds(alone)})" if alone else "")
    theirs = [milliseconds(row["peers"][peer]) if peer in row["peers"] else "" for peer in gpu_peers.PEERS]
    return [
        f"`{row['workload']}`",
        ours,
        f"{share:.0%}" if is_streaming else "",
        *theirs,
        f"{ratio(row):.2f}" if row["peers"] else "",
    ]


def report(rows: list[Row]) -> None:
    header = ["workload", "weft", "of a copy's rate", *(PEER_NAMES[peer] for peer in gpu_peers.PEERS), "ratio"]
    print(table(header, map(cells, rows)))
    print("\nTimes are in ms, and in brackets without NVIDIA's libraries. The ratio is over the fastest peer.")
    print(f"A copy moves {rows[0]['copy_bytes_per_second'] / 1e9:.0f} GB/s.")
    for title in ("usual", "variants"):
        counted = {name for name, load in SETS[title].items() if load.group != "contraction" and name != LEFT_OUT}
        if ratios := [ratio(row) for row in rows if row["workload"] in counted and row["peers"]]:
            mean = statistics.geometric_mean(ratios)
            print(f"{title}, without contractions: geometric mean {mean:.2f}, least {min(ratios):.2f}")
    print(TARGETS)


def compare(options: argparse.Namespace, names: list[str], folder: Path) -> list[Row]:
    """Compiles the peers side by side, and then times one thing at a time. Leaves out what goes wrong."""
    count = min(len(names), MOST_WORKERS, max(len(os.sched_getaffinity(0)) // 2, 1) + 4 * (not options.rehearse))
    workers = [ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) for _ in range(count)]
    worker_of = {name: workers[number % count] for number, name in enumerate(names)}
    device = "cpu" if options.rehearse else "cuda"
    ready = {name: worker_of[name].submit(gpu_peers.prepare, name, folder, options.peers, device) for name in names}
    wait(ready.values())
    if options.after_input:
        sys.stdin.read()

    command = [*options.launcher, options.program, "--cuda", "--save", folder, "-"]
    weft = Worker("weft", command)
    rows = []
    with options.rows.open("w") as file:
        for name in names:
            try:
                ready[name].result()
                row = weft.ask(name)
                rows.append(row | {"peers": worker_of[name].submit(gpu_peers.measure, name, folder).result()})
                print(json.dumps(rows[-1]), file=file, flush=True)
            except (RunError, RuntimeError, ValueError) as error:
                print(f"FAILED: {name}: {error}", flush=True)
    weft.close()
    return rows


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("program", help="weft-peers")
    parser.add_argument("names", nargs="*", metavar="WORKLOAD", help=f"or a set: {', '.join(SETS)} (default: all)")
    parser.add_argument("--peers", type=str.split, default=gpu_peers.PEERS, help=f'of "{" ".join(gpu_peers.PEERS)}"')
    parser.add_argument("--rows", type=Path, default=Path(os.devnull), help="gets a line of JSON for each, as it comes")
    parser.add_argument("--launcher", nargs=1, default=[], help="a program that starts weft-peers")
    parser.add_argument("--after-input", action="store_true", help="time nothing until standard input ends")
    parser.add_argument("--rehearse", action="store_true", help="run the peers on the CPU, beside a simulated GPU")
    options = parser.parse_intermixed_args()
    names = [name for given in options.names or SETS for name in SETS.get(given, [given])]
    if unknown := (set(names) - WORKLOADS.keys()) | (set(options.peers) - set(gpu_peers.PEERS)):
        parser.error(f"no such workload or peer: {', '.join(sorted(unknown))}")
    with tempfile.TemporaryDirectory() as folder:
        rows = compare(options, names, Path(folder))
    if rows:
        report(rows)
    sys.exit(0 if len(rows) == len(names) else 1)


if __name__ == "__main__":
    main()
