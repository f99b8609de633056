"""Checks that the train example learns the CPU's weights on a GPU: python check_gpu.py PATH_TO_TRAIN."""

import sys
import tempfile
from pathlib import Path

import numpy as np
from check import PROGRESS, Program
from safetensors.numpy import load_file
from write_digits import write_digits

# More than one draw of batches.
STEPS = 52


def train_on(program: Program, device: str, weights: str) -> list[tuple[str, str, str]]:
    """Each printed step, with its loss and accuracy."""
    result = program.call("--device", device, "digits.npz", weights, STEPS)
    assert result.returncode == 0 and f"on {device}" in result.stdout, result
    lines = PROGRESS.findall(result.stdout)
    assert int(lines[-1][0]) == STEPS
    assert lines[0][3] == lines[-1][3], "it goes on compiling"
    return [line[:3] for line in lines]


def check_agreement(program: Program) -> None:
    assert train_on(program, "cuda:0", "gpu.safetensors") == train_on(program, "cpu", "cpu.safetensors")
    expected, weights = (load_file(program.folder / f"{name}.safetensors") for name in ("cpu", "gpu"))
    assert weights.keys() == expected.keys()
    for name, values in expected.items():
        np.testing.assert_array_equal(weights[name], values, err_msg=name)


def check_refusals(program: Program) -> None:
    for name, message in (("gpu", "--device takes cpu, cuda or cuda:N"), ("cuda:63", "not available")):
        result = program.call("--device", name, "digits.npz")
        assert result.returncode == 1 and message in result.stderr and not result.stdout, result
    result = program.call("digits.npz", "--device")
    assert result.returncode == 2 and "usage" in result.stderr, result


def main() -> None:
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    with tempfile.TemporaryDirectory() as folder:
        program = Program(Path(sys.argv[1]).resolve(), Path(folder))
        write_digits(program.folder / "digits.npz")
        check_agreement(program)
        check_refusals(program)
    print("ok")


if __name__ == "__main__":
    main()
