"""Checks the turbulence example against the same method in NumPy: python check.py PATH_TO_TURBULENCE."""

import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from PIL import Image

Array = NDArray[Any]


def simulate(vorticity: Array, steps: int) -> Array:
    points = len(vorticity)
    dt, viscosity = 1 / points, 20 / points**2
    ky, kx = np.fft.fftfreq(points, 1 / points)[:, None], np.fft.rfftfreq(points, 1 / points)
    k_squared = kx**2 + ky**2
    to_stream = np.where(k_squared > 0, 1 / np.maximum(k_squared, 0.5), 0)
    is_kept = (3 * np.abs(kx).round() < points) & (3 * np.abs(ky).round() < points)
    decay = np.exp(-viscosity * dt * k_squared)

    def field(spectrum: Array) -> Array:
        return np.fft.irfft2(spectrum, vorticity.shape)

    def advection(w: Array) -> Array:
        u, v = field(1j * ky * to_stream * w), field(-1j * kx * to_stream * w)
        return np.asarray(is_kept * np.fft.rfft2(-dt * (u * field(1j * kx * w) + v * field(1j * ky * w))))

    w = is_kept * np.fft.rfft2(vorticity)
    for _ in range(steps):
        first = advection(w)
        w = decay * (w + first / 2) + advection(decay * (w + first)) / 2
    return field(w)


def main() -> None:
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    with tempfile.TemporaryDirectory() as folder:
        start, end, picture = (Path(folder, name) for name in ("start.npy", "end.npy", "flow.png"))
        for points, steps in [(64, 100), (45, 20)]:
            command = [sys.argv[1], "--points", str(points), "--steps"]
            subprocess.run([*command, "1", "--save", start, picture], check=True)
            subprocess.run([*command, str(steps), "--start", start, "--save", end, picture], check=True)
            before, after = np.load(start), np.load(end)
            np.testing.assert_allclose(after, simulate(before, steps), atol=1e-10)
            assert 0.1 < np.mean(after**2) / np.mean(before**2) < 1, "viscosity should take some of the enstrophy"
            assert np.corrcoef(before.ravel(), after.ravel())[0, 1] < 0.9, "the eddies should move"
            level = np.clip(after / np.quantile(np.abs(after), 0.99), -1, 1)
            colours = 255 * np.stack([1 + np.minimum(level, 0), 1 - np.abs(level), 1 - np.maximum(level, 0)], -1)
            np.testing.assert_allclose(np.asarray(Image.open(picture)), colours, atol=0.501)
    print("ok")


if __name__ == "__main__":
    main()
