"""Checks the spmv example against NumPy: python check.py PATH_TO_SPMV."""

import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]


def sparse_product(data: Array, indices: Array, indptr: Array, x: Array) -> Array:
    y = np.zeros(indptr.size - 1)
    rows = np.repeat(np.arange(y.size), np.diff(indptr))
    np.add.at(y, rows, data * x[indices])
    return y


def compress(dense: Array) -> dict[str, Any]:
    rows, columns = np.nonzero(dense)
    indptr = np.searchsorted(rows, np.arange(len(dense) + 1))
    return {"data": dense[rows, columns], "indices": columns.astype(np.int32), "indptr": indptr.astype(np.int32)}


def run(folder: Path, arrays: dict[str, Any]) -> "subprocess.CompletedProcess[str]":
    np.savez_compressed(folder / "problem.npz", **arrays)
    command = [sys.argv[1], str(folder / "problem.npz"), str(folder / "y.npy")]
    return subprocess.run(command, capture_output=True, text=True, check=False)


def check_products(folder: Path) -> None:
    rng = np.random.default_rng(0)
    scattered = rng.normal(size=(700, 500)) * (rng.random((700, 500)) < 0.01)
    scattered[[0, 350, -1]] = 0
    scattered[9] = 1
    for dense in (scattered, np.zeros((3, 4))):
        arrays = compress(dense)
        arrays["x"] = rng.normal(size=dense.shape[1])
        result = run(folder, arrays)
        assert result.returncode == 0, result.stderr
        y = np.load(folder / "y.npy")
        np.testing.assert_array_equal(y, sparse_product(**arrays), strict=True)
        np.testing.assert_allclose(y, dense @ arrays["x"], atol=1e-12)


def check_refusals(folder: Path) -> None:
    matrix = compress(np.eye(3))
    refusals = {
        "no vector is named x": matrix,
        "index 2": matrix | {"x": np.ones(2)},
        "repeat": matrix | {"x": np.ones(3), "indptr": np.array([0, 2, 1, 3])},
        "float64": matrix | {"x": np.ones(3), "indices": np.zeros(3)},
    }
    for message, arrays in refusals.items():
        result = run(folder, arrays)
        assert result.returncode == 1 and message in result.stderr, result


def main() -> None:
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    with tempfile.TemporaryDirectory() as folder:
        check_products(Path(folder))
        check_refusals(Path(folder))
    print("ok")


if __name__ == "__main__":
    main()
