"""The programs of loops/programs.cpp in Numba, JAX and PyTorch, on the same data.

usage: loop_peers.py PEER      PEER: numba jax torch. It reads a program's name from each line of standard input.
"""

import json
import sys
from collections.abc import Callable
from typing import Any

import numpy as np
from timer import median_seconds
from workloads import Array

STEPS = 100
SIDE = 4096
Program = Callable[[], Array]


def waves(*shape: int, frequency: float = 0.37, dtype: Any = np.float64) -> Array:
    return np.sin(np.arange(np.prod(shape)) * frequency).reshape(shape).astype(dtype)


def softmax(x: Array, axis: int) -> Array:
    return np.exp(x) / np.exp(x).sum(axis, keepdims=True)


def inputs_of(name: str) -> tuple[Array, ...]:
    line = np.arange(1000) * 2.5 / 1000
    weights = (0.05 * waves(128, 512, frequency=frequency, dtype=np.float32) for frequency in (0.11, 0.23))
    makers: dict[str, Callable[[], tuple[Array, ...]]] = {
        "filter": lambda: (waves(SIDE, SIDE, dtype=np.float32),),
        "solve": lambda: (4 + waves(SIDE, SIDE, frequency=0.11), waves(SIDE, SIDE)),
        "mandelbrot": lambda: (line - 2 + 1j * (line[:, None] - 1.25),),
        "newton": lambda: (500 * (1.001 + waves(1_000_000)),),
        "heat_2d": lambda: (waves(SIDE, SIDE),),
        "heat_3d": lambda: (waves(256, 256, 256),),
        "fdtd": lambda: (waves(3, 2400, 2400), waves(STEPS, frequency=0.1)),
        "lorenz": lambda: (10 * waves(3, 100_000),),
        "hidden_markov": lambda: (
            softmax(waves(8, 8), 1),
            softmax(waves(16, 8, frequency=0.11), 0),
            (8 + 7.99 * waves(1_000_000)).astype(np.int32),
        ),
        "lstm": lambda: (waves(500, 32, 128, dtype=np.float32), *weights, 0.1 * waves(512, dtype=np.float32)),
    }
    return makers[name.partition("_along_")[0]]()


def torch_program(name: str, inputs: tuple[Array, ...]) -> Program | None:
    """PyTorch's own LSTM, which calls oneDNN."""
    if name != "lstm":
        return None
    import torch

    xs, wx, wh, bias = map(torch.from_numpy, inputs)
    lstm = torch.nn.LSTM(128, 128)
    lstm.load_state_dict({"weight_ih_l0": wx.T, "weight_hh_l0": wh.T, "bias_ih_l0": bias, "bias_hh_l0": 0 * bias})
    return lambda: torch.autograd.grad(lstm(xs)[0].square().sum(), list(lstm.parameters()))[1]


def program_of(peer: str, name: str) -> Program | None:
    inputs = inputs_of(name)
    if peer == "numba":
        import loops_in_numba

        return loops_in_numba.program(name, inputs)
    if peer == "jax":
        import loops_in_jax

        return loops_in_jax.program(name, inputs)
    return torch_program(name, inputs)


def main() -> None:
    for name in map(str.strip, sys.stdin):
        row: dict[str, str | float] = {"workload": name}
        if program := program_of(sys.argv[1], name):
            row["checksum"] = float(np.abs(np.asarray(program(), np.float64)).mean())
            row["seconds"] = median_seconds(program)
        print(json.dumps(row), flush=True)


if __name__ == "__main__":
    main()
