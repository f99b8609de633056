"""Checks that the train example learns the digits, in flat memory and few compiles: python check.py PATH_TO_TRAIN."""

import re
import subprocess
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from safetensors.numpy import load_file, save_file
from write_digits import write_digits

Array = NDArray[Any]
STEPS = 10_000
PROGRESS = re.compile(r"step +(\d+): loss (\S+), held-out accuracy (\S+)%, (\d+) plans compiled, (\S+) MB")


@dataclass
class Progress:
    step: float
    loss: float
    percent_right: float
    compiled: float
    megabytes: float


@dataclass
class Program:
    path: Path
    folder: Path

    def call(self, *arguments: object) -> "subprocess.CompletedProcess[str]":
        command = [str(self.path), *map(str, arguments)]
        return subprocess.run(command, cwd=self.folder, capture_output=True, text=True, check=False)

    def call_on(self, **entries: Any) -> "subprocess.CompletedProcess[str]":
        np.savez(self.folder / "other.npz", **entries)
        return self.call("other.npz", "other.safetensors", 1)

    def train(self, *arguments: object) -> list[Progress]:
        result = self.call(*arguments)
        assert result.returncode == 0 and "the same held-out accuracy" in result.stdout, result
        print(result.stdout)
        return [Progress(*map(float, fields)) for fields in PROGRESS.findall(result.stdout)]


def check_learning(lines: list[Progress]) -> None:
    assert lines[0].step == 1 and lines[-1].step == STEPS
    assert lines[0].percent_right < 50, "it cannot have learnt that from one batch"
    assert lines[-1].percent_right >= 95
    assert lines[-1].loss < lines[0].loss / 100


def check_weights(folder: Path, percent_right: float) -> None:
    """NumPy, with the saved weights, must read as many of the held-out digits."""
    weights = load_file(folder / "weights.safetensors")
    assert all(array.dtype == np.float32 for array in weights.values())
    with np.load(folder / "digits.npz") as digits:
        images, labels = digits["images"][::5], digits["labels"][::5]
    hidden = np.maximum(images @ weights["hidden.weights"] + weights["hidden.bias"], 0)
    scores = hidden @ weights["output.weights"] + weights["output.bias"]
    assert abs(100 * np.mean(scores.argmax(axis=1) == labels) - percent_right) < 0.01


def check_steady_state(lines: list[Progress], is_sanitized: bool) -> None:
    settled = lines[1:]
    assert settled[0].step <= STEPS / 10
    assert 0 < settled[0].compiled == settled[-1].compiled < 30, "it goes on compiling"
    growth = max(line.megabytes for line in settled) - settled[0].megabytes
    # That is 55 bytes for each step. AddressSanitizer holds on to freed memory, and looks for leaks itself.
    assert settled[0].megabytes > 0 and (growth <= 0.5 or is_sanitized), f"memory grew by {growth:.1f} MB"


def check_other_input(program: Program) -> None:
    """The fewest rows, in other dtypes and in the other format."""
    entries: dict[str, Array] = {"images": np.eye(2, 64), "labels": np.array([3, 9], np.uint8)}
    save_file(entries, program.folder / "two.safetensors")
    assert [line.step for line in program.train("two.safetensors", "other.safetensors", 3)] == [1, 2, 3]


def check_refusals(program: Program) -> None:
    images, labels = np.zeros((5, 64)), np.arange(5)
    (program.folder / "text.npz").write_text("These are not digits.")
    refusals = [
        *[("STEPS must be", program.call("digits.npz", "w.safetensors", n)) for n in (0, -1, 2.5, "x", "", 10**30)],
        ("end in .safetensors", program.call("digits.npz", "weights.npz")),
        ("folder that exists", program.call("digits.npz", "missing/w.safetensors")),
        ("another file", program.call("two.safetensors", "./two.safetensors")),
        *[(name, program.call(name)) for name in ("missing.npz", "text.npz")],
        ("labels", program.call_on(images=images)),
        *[("rows of 64", program.call_on(images=np.zeros(s), labels=labels)) for s in ((), (5, 8, 8), (5, 9), (1, 64))],
        *[("a label for each", program.call_on(images=images, labels=bad)) for bad in (labels[1:], labels[:, None])],
        *[("from 0 to 1", program.call_on(images=images + bad, labels=labels)) for bad in (-1, 16, np.nan)],
        *[("from 0 to 9", program.call_on(images=images, labels=labels + bad)) for bad in (-1, 6)],
        ("must be real", program.call_on(images=images * 1j, labels=labels)),
        ("must be integers", program.call_on(images=images, labels=labels / 2)),
    ]
    for message, result in refusals:
        assert result.returncode == 1 and message in result.stderr, result
    for result in (program.call(), program.call("--help"), program.call(*"abcd")):
        assert result.returncode == 2 and "usage" in result.stderr, result


def main() -> None:
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    with tempfile.TemporaryDirectory() as folder:
        program = Program(Path(sys.argv[1]).resolve(), Path(folder))
        write_digits(program.folder / "digits.npz")
        lines = program.train("digits.npz", "weights.safetensors", STEPS)
        check_learning(lines)
        check_weights(program.folder, lines[-1].percent_right)
        check_steady_state(lines, is_sanitized=b"__asan_init" in program.path.read_bytes())
        check_other_input(program)
        check_refusals(program)
    print("ok")


if __name__ == "__main__":
    main()
