"""Checks the kmeans example against scikit-learn, and times both: python check.py PATH_TO_KMEANS."""

import re
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.cluster import KMeans, kmeans_plusplus  # type: ignore[import-untyped]
from sklearn.datasets import load_digits, load_sample_image  # type: ignore[import-untyped]

Array = NDArray[Any]


@dataclass
class Run:
    """One clustering. The times leave out starting a process and reading the data, and include weft's compiling."""

    labels: Array
    iterations: int
    seeding_ms: float
    lloyd_ms: float


@dataclass
class Program:
    path: Path
    folder: Path

    def call(self, points: Array, k: object, output: str = "labels.npy") -> "subprocess.CompletedProcess[str]":
        np.save(self.folder / "points.npy", points)
        (self.folder / "labels.npy").unlink(missing_ok=True)
        command = [str(self.path), "points.npy", str(k), output]
        return subprocess.run(command, cwd=self.folder, capture_output=True, text=True, check=False)

    def cluster(self, points: Array, k: int) -> Run:
        result = self.call(points, k)
        assert result.returncode == 0, result.stderr
        report = re.search(
            r"centres in (\S+) ms.*\nconverged after (\d+) iterations in (\S+) ms", result.stdout, re.DOTALL
        )
        assert report, result.stdout
        labels = np.load(self.folder / "labels.npy")
        assert labels.dtype == np.int64
        assert labels.shape == points.shape[:1]
        return Run(labels, int(report[2]), float(report[1]), float(report[3]))


def cluster_with_sklearn(points: Array, k: int) -> Run:
    """Does the same work: one greedy k-means++ start in the same precision, then Lloyd until no label changes."""
    points = points.astype(np.result_type(points.dtype, np.float32))
    start = time.perf_counter()
    centres, _ = kmeans_plusplus(points, k, random_state=0)
    seeded = time.perf_counter()
    model = KMeans(k, init=centres, n_init=1, tol=0, max_iter=10_000).fit(points)
    return Run(model.labels_, model.n_iter_, 1000 * (seeded - start), 1000 * (time.perf_counter() - seeded))


def centres_of(points: Array, labels: Array) -> Array:
    return np.stack([points[labels == label].mean(axis=0, dtype=np.float64) for label in range(labels.max() + 1)])


def inertia_of(points: Array, labels: Array) -> float:
    return float(np.square(points - centres_of(points, labels)[labels]).sum())


def check_fixed_point(points: Array, labels: Array, k: int) -> None:
    """scikit-learn, started from these clusters, must find nothing to improve."""
    assert np.array_equal(np.unique(labels), np.arange(k)), "a cluster is empty"
    centres = centres_of(points, labels)
    model = KMeans(k, init=centres, n_init=1, max_iter=1).fit(points.astype(np.float64))
    # A point that is equally near to two centres, up to float32's rounding, may go to either.
    own = np.square(points - centres[labels]).sum(axis=1)
    best = np.square(points - centres[model.labels_]).sum(axis=1)
    assert np.allclose(own, best, rtol=1e-4), "a point is nearer to another centre than to its own"


def compare(program: Program, name: str, points: Array, k: int) -> None:
    runs = {"weft": program.cluster(points, k), "scikit-learn": cluster_with_sklearn(points, k)}
    check_fixed_point(points, runs["weft"].labels, k)
    print(f"{name}: {points.shape[0]} x {points.shape[1]} {points.dtype}, K = {k}")
    inertia = {who: inertia_of(points, run.labels) for who, run in runs.items()}
    for who, run in runs.items():
        print(
            f"  {who:12}  inertia {inertia[who]:.5e}  total {run.seeding_ms + run.lloyd_ms:7.1f} ms"
            f"  seeding {run.seeding_ms:6.1f} ms"
            f"  {run.iterations:3} iterations of {run.lloyd_ms / run.iterations:.2f} ms"
        )
    # The two draw different random numbers, and local optima differ by a few percent.
    assert inertia["weft"] < 1.06 * inertia["scikit-learn"]


def check_awkward_input(program: Program) -> None:
    groups = np.repeat(np.arange(3), 20)
    blobs = 40 * np.eye(3)[groups] + np.random.default_rng(0).uniform(0, 3, (60, 3))
    variants: list[Array] = [blobs.astype(dtype) for dtype in ("i1", "u2", ">i4", "u8", "f2")]
    variants += [blobs > 20, np.asfortranarray(blobs), (blobs * 1e30).astype("f4"), (blobs * 1e-30).astype("f4")]
    for points in variants:
        labels = program.cluster(points, 3).labels
        assert len(set(labels)) == len(set(zip(groups, labels, strict=True))) == 3, points.dtype
    assert np.array_equal(program.cluster(blobs, 7).labels, program.cluster(blobs, 7).labels)
    assert set(program.cluster(blobs, 1).labels) == {0}
    assert len(set(program.cluster(blobs, 60).labels)) == 60
    assert len(set(program.cluster(0.1 * np.eye(3)[groups], 5).labels)) == 3
    assert set(program.cluster(np.zeros((4, 1)), 2).labels) == {0}


def check_refusals(program: Program) -> None:
    good = np.eye(3)
    refusals = [
        *[("K must be", program.call(good, k)) for k in (0, -1, 4, 2.5, "two", "", 10**30)],
        *[("must be a matrix", program.call(np.ones(shape), 1)) for shape in ((), (3,), (2, 2, 2), (0, 3), (3, 0))],
        *[("NaN or infinity", program.call(good + bad, 2)) for bad in (np.nan, np.inf)],
        ("rescale", program.call(good * 1e200, 2)),
        ("complex128", program.call(good * 1j, 2)),
        ("cannot write 'missing/labels.npy'", program.call(good, 2, "missing/labels.npy")),
    ]
    for message, result in refusals:
        assert result.returncode == 1 and message in result.stderr, result


def main() -> None:
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    with tempfile.TemporaryDirectory() as folder:
        program = Program(Path(sys.argv[1]).resolve(), Path(folder))
        digits = load_digits().data
        cluster_with_sklearn(digits, 2)  # Its first call starts thread pools, which is no part of clustering.
        compare(program, "digits", digits, 10)
        compare(program, "photograph", load_sample_image("china.jpg").reshape(-1, 3), 16)
        check_awkward_input(program)
        check_refusals(program)
    print("ok")


if __name__ == "__main__":
    main()
