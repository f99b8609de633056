"""Checks the image example against the same pipeline in NumPy: python check.py PATH_TO_IMAGE."""

import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray
from PIL import Image
from sklearn.datasets import load_sample_image  # type: ignore[import-untyped]

Array = NDArray[Any]


def filtered(image: Array, weights: Array) -> Array:
    windows = sliding_window_view(np.pad(image, len(weights) // 2, mode="edge"), weights.shape)
    return np.asarray(np.sum(windows * weights, (2, 3)))


def ink(rgb: Array) -> Array:
    luma, bell = np.array([0.299, 0.587, 0.114]), np.array([1, 4, 6, 4, 1])
    sobel = np.array([[-1, 0, 1], [-2, 0, 2], [-1, 0, 1]])

    tones = 255 * np.cumsum(np.bincount(rgb.ravel(), minlength=256)) / rgb.size
    blurred = filtered(np.vecdot(rgb, luma), np.outer(bell, bell) / 256)
    outlines = np.hypot(filtered(blurred, sobel), filtered(blurred, sobel.T))
    inked: Array = np.clip(np.rint(tones[rgb] - outlines[..., None]), 0, 255)
    return inked.astype(np.uint8)


def run(source: Path, output: Path) -> "subprocess.CompletedProcess[str]":
    return subprocess.run([sys.argv[1], source, output], capture_output=True, text=True, check=False)


def differences(picture: Image.Image, source: Path) -> Array:
    """How far each of the example's values is from NumPy's, once the picture is saved as `source`."""
    picture.save(source, quality=95, subsampling=0)
    output = source.with_name("inked.png")
    result = run(source, output)
    assert result.returncode == 0, result.stderr
    with Image.open(source) as original, Image.open(output) as inked:
        assert (inked.format, inked.mode, inked.size) == ("PNG", "RGB", picture.size)
        return np.asarray(np.abs(np.asarray(inked, dtype=int) - ink(np.asarray(original.convert("RGB")))))


def check(folder: Path) -> None:
    photograph = Image.fromarray(load_sample_image("china.jpg")[100:300, 100:371])
    for picture in (photograph, photograph.crop((0, 0, 2, 1)).convert("L")):
        # The example works in float, so a value near a half may round the other way.
        error = differences(picture, folder / "picture.png")
        assert error.max() <= 1 and error.mean() < 0.001, (error.max(), error.mean())
    # JPEG decoders differ by a level here and there, which spreading the tones magnifies.
    error = differences(photograph, folder / "picture.jpg")
    assert error.max() <= 16 and error.mean() < 0.2, (error.max(), error.mean())

    (folder / "text.png").write_text("not a picture")
    assert "cannot read" in run(folder / "text.png", folder / "inked.png").stderr
    assert "cannot write" in run(folder / "picture.png", folder / "missing" / "inked.png").stderr


def main() -> None:
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    with tempfile.TemporaryDirectory() as folder:
        check(Path(folder))
    print("ok")


if __name__ == "__main__":
    main()
