"""Times weft on a GPU beside torch.compile, with ten times each workload's work, and checks every result."""

import argparse
import os
import statistics
import subprocess
import sys
import tempfile
from dataclasses import replace
from pathlib import Path

import files
import scaling
import workloads
from runs import Row, RunError, WeftWorker, peer_worker
from tables import milliseconds, table
from workloads import Workload

# These two time a launch, at any size.
TOO_SMALL = {"triad_16", "triad_64k"}


def tenfold(load: Workload) -> Workload:
    return replace(load, inputs=lambda rng: scaling.grow(load.name, load.inputs(rng), 10)[0])


WORKLOADS = {name: tenfold(load) for name, load in workloads.WORKLOADS.items() if name not in TOO_SMALL}


def has_torch_on_gpu() -> bool:
    test = "import torch; assert torch.cuda.is_available()"
    return subprocess.run([sys.executable, "-c", test], capture_output=True, check=False).returncode == 0


def record(program: Path, loads: list[Workload], folder: Path) -> None:
    """Runs each on the CPU, for a recording."""
    for load in loads:
        files.write_inputs(folder, load)
        subprocess.run([program, folder, load.name], stdout=subprocess.DEVNULL, check=True)
        for path in (folder / load.name).iterdir():
            path.unlink()


def cells(ours: Row, theirs: Row | None) -> list[str]:
    rate = ours["bytes"] / ours["seconds"]
    row = [f"`{ours['workload']}`", milliseconds(ours["seconds"]), f"{rate / 1e9:.0f}"]
    row.append(f"{rate / ours['copy_bytes_per_second']:.0%}")
    return row + (
        [milliseconds(theirs["seconds"]), f"{theirs['seconds'] / ours['seconds']:.2f}"] if theirs else ["", ""]
    )


def compare(program: Path, loads: list[Workload], folder: Path) -> bool:
    """Prints the table, and returns whether every run gave the right result."""
    weft = WeftWorker(program, ["--cuda"], folder)
    inductor = peer_worker("inductor", "on_gpu", folder, ["--cuda"]) if has_torch_on_gpu() else None
    if inductor is None:
        print("This Python has no PyTorch for CUDA, so weft is timed alone.", file=sys.stderr)
    rows, ratios, is_right = [], [], True
    for load in loads:
        try:
            ours = weft.run(load)
            theirs = inductor.run(load) if inductor else None
        except RunError as error:
            print(error, file=sys.stderr)
            is_right = False
            continue
        rows.append(cells(ours, theirs))
        print(*rows[-1], file=sys.stderr)
        if theirs and load.group != "contraction":
            ratios.append(theirs["seconds"] / ours["seconds"])
    for worker in filter(None, (weft, inductor)):
        worker.close()
    print(table(["workload", "weft, ms", "GB/s", "of a copy's", "torch.compile, ms", "ratio"], rows))
    print("\nBytes are those of the inputs and results. The target is 80% where memory is the bound.")
    if ratios:
        print(f"Geometric mean without contractions: {statistics.geometric_mean(ratios):.2f}. The target is 1.0.")
    return is_right


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("program", type=Path, help="weft-peers")
    parser.add_argument("names", nargs="*", metavar="WORKLOAD", help="default: all")
    parser.add_argument("--record", type=Path, metavar="FILE", help="only record the expressions, on the CPU")
    arguments = parser.parse_args()
    if unknown := set(arguments.names) - WORKLOADS.keys():
        parser.error(f"no such workload: {', '.join(sorted(unknown))}")
    loads = [WORKLOADS[name] for name in arguments.names or WORKLOADS]
    with tempfile.TemporaryDirectory() as folder:
        if arguments.record:
            os.environ["WEFT_RECORD"] = str(arguments.record)
            record(arguments.program.resolve(), loads, Path(folder))
        elif not compare(arguments.program.resolve(), loads, Path(folder)):
            sys.exit(1)


if __name__ == "__main__":
    main()
