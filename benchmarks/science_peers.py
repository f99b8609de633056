"""NumPy's and SciPy's side of science.py, by the protocol of program/jobs.hpp."""

import json
import os
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
from timer import median_seconds


def job_of(name: str, folder: Path) -> Callable[[], Any]:
    kind = name.partition("_")[0]
    if kind == "csv":
        return lambda: np.loadtxt(folder / "table.csv", delimiter=",")
    inputs = list(np.load(folder / "inputs.npz").values())
    formulas: dict[str, Callable[..., Any]] = {
        "eigh": lambda a: np.linalg.eigh(a)[0],
        "svd": lambda a: np.linalg.svd(a)[1],
        "partition": lambda a: np.partition(a, 1000)[1000],
    }
    function = (
        formulas.get(kind) or getattr(np.linalg, kind, None) or (None if "fft" in kind else getattr(np, kind, None))
    )
    if function:
        return lambda: function(*inputs)
    import scipy.fft
    import scipy.special

    if "fft" in kind:
        return lambda: getattr(scipy.fft, kind)(*inputs, workers=int(os.environ["WEFT_NUM_THREADS"]))
    return lambda: getattr(scipy.special, kind.replace("lgamma", "gammaln"))(*inputs)


def main() -> None:
    jobs: dict[str, Callable[[], Any]] = {}
    for name, seconds in map(str.split, sys.stdin):
        if name not in jobs:
            jobs[name] = job_of(name, Path(sys.argv[1], name))
            np.save(Path(sys.argv[1], name, "result.npy"), jobs[name]())
        print(json.dumps({"workload": name, "seconds": median_seconds(jobs[name], float(seconds))}), flush=True)


if __name__ == "__main__":
    main()
