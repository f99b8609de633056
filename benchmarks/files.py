"""The files that pass between Python and weft: FOLDER/WORKLOAD/input0.npy..., and result0.npy... beside them.

As a script, it writes the inputs of the workloads, their variants and their gradients, or checks the results that are
there.
"""

import argparse
import sys
from collections.abc import Sequence
from pathlib import Path

import gradients
import numpy as np
import variants
import workloads
from run_peers import reference, relative_error
from workloads import Array, Workload

TOLERANCE = 1e-3  # The same as for the peers.


def as_tuple(results: Array) -> tuple[Array, ...]:
    return results if isinstance(results, tuple) else (results,)


def write_inputs(folder: Path, inputs: Sequence[Array]) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    for index, array in enumerate(inputs):
        np.save(folder / f"input{index}.npy", array)


def read_arrays(folder: Path, stem: str) -> list[Array]:
    return [np.load(folder / f"{stem}{index}.npy") for index, _ in enumerate(folder.glob(f"{stem}*.npy"))]


def check_results(folder: Path, load: Workload, inputs: Sequence[Array]) -> float:
    """The relative error of weft's results. Raises ValueError unless they are the reference's."""
    wanted, results = as_tuple(reference(load, inputs)), read_arrays(folder, "result")
    ours, theirs = ([f"{array.dtype}{array.shape}" for array in arrays] for arrays in (results, wanted))
    if ours != theirs:
        raise ValueError(f"{load.name}: weft gave {ours}, and the reference {theirs}")
    errors = [relative_error(result, want) for result, want in zip(results, wanted, strict=True)]
    if not all(error < TOLERANCE for error in errors):
        raise ValueError(f"{load.name}: weft differs from the reference by {errors}")
    return max(errors)


def main() -> None:
    loads = workloads.WORKLOADS | variants.WORKLOADS | gradients.WORKLOADS
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("action", choices=["write", "check"])
    parser.add_argument("folder", type=Path)
    parser.add_argument("names", nargs="*", metavar="WORKLOAD", help="default: all")
    arguments = parser.parse_args()
    if unknown := set(arguments.names) - loads.keys():
        parser.error(f"no such workload: {', '.join(sorted(unknown))}")

    is_right = True
    for load in (loads[name] for name in arguments.names or loads):
        folder = arguments.folder / load.name
        if arguments.action == "write":
            write_inputs(folder, load.make_inputs())
            continue
        try:
            error = check_results(folder, load, read_arrays(folder, "input"))
            print(f"{load.name}: relative error {error:.2g}")
        except ValueError as wrong:
            print(wrong)
            is_right = False
    sys.exit(0 if is_right else 1)


if __name__ == "__main__":
    main()
