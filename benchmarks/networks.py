"""Times networks, narrow weights and pictures beside ONNX Runtime, PyTorch and OpenCV. networks/ has weft's side."""

import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import ExitStack, closing
from pathlib import Path

import numpy as np
from huggingface_hub import hf_hub_download
from job_command import run_jobs
from report import Target, at_least, milliseconds, table
from run_peers import KEEP_MEMORY
from safetensors.numpy import save_file
from timer import take_turns
from worker import RunError, Worker
from workloads import Array

SECONDS = 0.5  # For each turn.
RESNET, MINILM = "timm/resnet18.a1_in1k", "sentence-transformers/all-MiniLM-L6-v2"
# Each job's peer, the speed that weft should have over it, and how far their results may differ, over the largest.
# OpenCV rounds its weights to 8 bits, which can move a pixel by two levels.
JOBS = {
    "resnet18": ("ONNX Runtime", 0.9, 1e-5),
    "resnet18_last": ("ONNX Runtime", 0.9, 1e-5),
    "resnet18_batch_of_8": ("ONNX Runtime", 0.9, 1e-5),
    "resnet18_batch_of_8_last": ("ONNX Runtime", 0.9, 1e-5),
    "training_step": ("PyTorch", 1.3, 1e-3),
    "minilm": ("ONNX Runtime", 1.0, 1e-4),
    "four_bits": ("ONNX Runtime", 2.0, 1e-4),
    "four_by_eight_bits": ("ONNX Runtime", 0.8, 1e-2),
    "byte_product": ("ONNX Runtime", 0.7, 0),
    "causal_attention": ("PyTorch", 1.3, 1e-5),
    "blur": ("OpenCV", None, 0.015),
    "unsharp_mask": ("OpenCV", None, 0.015),
    "resize": ("OpenCV", None, 0.015),
    "median": ("OpenCV", 0.7, 0),
}


def inputs_of(name: str) -> dict[str, Array]:
    rng = np.random.default_rng(0)

    def normal(*shape: int, scale: float = 1) -> Array:
        return rng.normal(0, scale, shape).astype(np.float32)

    if name.startswith("resnet"):
        return {"x": normal(8 if "batch" in name else 1, 3, 224, 224)}
    if name == "training_step":
        layers = {"1": (32, 3, 3, 3), "2": (64, 32, 3, 3), "3": (10, 64 * 8 * 8)}
        weights = {f"w{i}": normal(*shape, scale=float(np.prod(shape[1:])) ** -0.5) for i, shape in layers.items()}
        biases = {f"b{i}": normal(shape[0], scale=0.1) for i, shape in layers.items()}
        return {"x": normal(64, 3, 32, 32), "labels": rng.integers(0, 10, 64)} | weights | biases
    if name == "minilm":
        lengths = rng.integers(5, 101, 60)
        return {"lengths": lengths, "tokens": rng.integers(1000, 30000, lengths.sum())}
    if name.startswith("four"):
        packed = rng.integers(0, 256, (16384, 128, 16), np.uint8)
        return {"bytes": packed, "scales": np.abs(normal(16384, 128)), "x": normal(4096)}
    if name == "byte_product":
        return {factor: rng.integers(-128, 128, (1024, 1024), np.int8) for factor in "ab"}
    if name == "causal_attention":
        return {part: normal(12, 1024, 64) for part in "qkv"}
    bell = np.exp(-0.5 * (np.arange(-3, 4) / 2) ** 2)
    return {"rgb": rng.integers(0, 256, (3000, 4000, 3), np.uint8), "taps": (bell / bell.sum()).astype(np.float32)}


def prepare(name: str, folder: Path) -> None:
    folder.mkdir()
    save_file(inputs_of(name), folder / "inputs.safetensors")
    if model := RESNET if name.startswith("resnet") else MINILM if name == "minilm" else None:
        for file in ("config.json", "model.safetensors"):
            (folder / file).symlink_to(hf_hub_download(model, file))


def measure(name: str, build: Path, folder: Path, rounds: int) -> tuple[float, float, float]:
    """weft's time, the peer's, and the median of their ratios."""
    prepare(name, folder / name)
    commands: dict[str, list[str | Path]] = {
        "weft": [build / "weft-networks", folder],
        "peer": [sys.executable, "-B", Path(__file__).with_name("network_peers.py"), folder],
    }
    environments = {"weft": dict(os.environ), "peer": os.environ | KEEP_MEMORY}
    with ExitStack() as stack:
        workers = {
            side: stack.enter_context(closing(Worker(side, commands[side], environments[side]))) for side in commands
        }

        def turn(side: str) -> float:
            time.sleep(0.1)  # Lets the other's threads go to sleep.
            return float(workers[side].ask(name, SECONDS)["seconds"])

        times = take_turns(workers, turn, rounds)
    ours, theirs = (np.load(folder / name / file).astype(float).ravel() for file in ("result.npy", "expected.npy"))
    error = np.abs(ours - theirs).max() / np.abs(theirs).max()
    if not error <= JOBS[name][2]:
        raise RunError(f"{name}: weft differs from {JOBS[name][0]} by {error:.2g} of the largest value")
    speed = statistics.median(peer / weft for weft, peer in zip(times["weft"], times["peer"], strict=True))
    return statistics.median(times["weft"]), statistics.median(times["peer"]), speed


def stalls(build: Path, folder: Path, rounds: int) -> Target:
    """The median, over fresh processes, of the slowest call on sentences of mixed length."""
    command: list[str | Path] = [build / "weft-networks", "--stalls", folder]
    runs = [json.loads(subprocess.check_output(command)) for _ in range(rounds)]
    worst, plans = (statistics.median(run[key] for run in runs) for key in ("worst", "plans"))
    what = "`minilm`: the longest call after three sentences, over its warm time"
    return Target(what, "2 or less", f"{worst:.2f}, with {plans:.0f} plans", worst <= 2)


def report(names: list[str], build: Path, rounds: int) -> Iterator[str | Target]:
    rows, filters = [], []
    for name in names:
        peer, target, _ = JOBS[name]
        with tempfile.TemporaryDirectory(dir=build) as folder:
            ours, theirs, speed = measure(name, build, Path(folder), rounds)
            if name == "minilm":
                yield stalls(build, Path(folder) / name, rounds)
        rows.append([f"`{name}`", milliseconds(ours), peer, milliseconds(theirs), f"{speed:.2f}"])
        if target:
            yield at_least(f"`{name}` over {peer}", speed, target)
        else:
            filters.append(speed)
    if filters:
        yield at_least(
            "blur, unsharp mask and resize over OpenCV, geometric mean", statistics.geometric_mean(filters), 0.8
        )
    yield table(["job", "weft", "peer", "its time", "weft's speed"], rows)


if __name__ == "__main__":
    run_jobs("--networks", __doc__, JOBS, report)
