"""Checks the cavity example against the same method in NumPy: python check.py PATH_TO_CAVITY."""

import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

Field = NDArray[np.float64]

VISCOSITY = 0.01
PRESSURE_SWEEPS = 20
INTERIOR = np.s_[1:-1, 1:-1]


def along_x(f: Field) -> Field:
    return f[1:-1, 2:] - f[1:-1, :-2]


def along_y(f: Field) -> Field:
    return f[2:, 1:-1] - f[:-2, 1:-1]


def around(f: Field) -> Field:
    return f[1:-1, 2:] + f[1:-1, :-2] + f[2:, 1:-1] + f[:-2, 1:-1]


def simulate(points: int, steps: int) -> Field:
    h = 1 / (points - 1)
    dt = min(h * h / (5 * VISCOSITY), VISCOSITY)
    u, v, p = np.zeros((3, points, points))
    u[-1] = 1

    def carried(f: Field) -> Field:
        diffusion = VISCOSITY / (h * h) * (around(f) - 4 * f[INTERIOR])
        advection: Field = (u[INTERIOR] * along_x(f) + v[INTERIOR] * along_y(f)) / (2 * h)
        return f[INTERIOR] + dt * (diffusion - advection)

    for _ in range(steps):
        u[INTERIOR], v[INTERIOR] = carried(u), carried(v)
        source = h / (2 * dt) * (along_x(u) + along_y(v))
        for _ in range(PRESSURE_SWEEPS):
            p = np.pad((around(p) - source) / 4, 1, mode="edge")
        u[INTERIOR] -= dt / (2 * h) * along_x(p)
        v[INTERIOR] -= dt / (2 * h) * along_y(p)
    return np.stack([u, v, p])


def main() -> None:
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    with tempfile.TemporaryDirectory() as folder:
        output = Path(folder) / "flow.npy"
        for points, steps in [(3, 2), (33, 200)]:
            subprocess.run([sys.argv[1], str(points), str(steps), output], check=True)
            # Both round each operation once, in the same order, so the bits agree.
            np.testing.assert_array_equal(np.load(output), simulate(points, steps), strict=True)
        u = np.load(output)[0, :, 16]
        assert u[-2] > 0.5 and u.min() < -0.1, "the lid should drag the fluid along, and it should flow back below"
    print("ok")


if __name__ == "__main__":
    main()
