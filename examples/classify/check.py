"""Checks the classify example against NumPy and Pillow on a tiny random model: python check.py PATH_TO_CLASSIFY."""

import os
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
import tiny_model
from numpy.lib.stride_tricks import sliding_window_view
from PIL import Image
from sklearn.datasets import load_sample_image  # type: ignore[import-untyped]
from tiny_model import CROPPED_SHARE, DEVIATION, LABELS, LAYERS, MEAN, SIDE, Array


def prepared(rgb: Array) -> Array:
    """Pillow resizes each channel in floating point."""
    height, width = (extent * int(SIDE / CROPPED_SHARE) // min(rgb.shape[:2]) for extent in rgb.shape[:2])
    planes = [Image.fromarray(rgb[..., i].astype(np.float32)).resize((width, height)) for i in range(3)]
    middle = np.stack([np.asarray(plane) for plane in planes], -1)[(height - SIDE) // 2 :, (width - SIDE) // 2 :][
        :SIDE, :SIDE
    ]
    return np.asarray((middle.clip(0, 255) / 255 - MEAN) / DEVIATION)


def windows(x: Array, side: int, step: int) -> Array:
    padded = np.pad(x, [(side // 2, side // 2)] * 2 + [(0, 0)])
    return np.asarray(sliding_window_view(padded, (side, side), (0, 1))[::step, ::step])


def reference_logits(parameters: dict[str, Array], rgb: Array) -> Array:
    def layer(x: Array, name: str) -> Array:
        norm, shape, step = LAYERS[name]
        sums = np.einsum("hwcij,ocij->hwo", windows(x, shape[-1], step), parameters[f"{name}.weight"])
        scaled = (sums - parameters[f"{norm}.running_mean"]) / np.sqrt(parameters[f"{norm}.running_var"] + 1e-5)
        return np.asarray(scaled * parameters[f"{norm}.weight"] + parameters[f"{norm}.bias"])

    x = windows(layer(prepared(rgb), "conv1").clip(0), 3, 2).max((-2, -1))
    x = (layer(layer(x, "layer1.0.conv1").clip(0), "layer1.0.conv2") + x).clip(0)
    y = layer(layer(x, "layer2.0.conv1").clip(0), "layer2.0.conv2").clip(0)
    x = (layer(y, "layer2.0.conv3") + layer(x, "layer2.0.downsample.0")).clip(0)
    return np.asarray(parameters["fc.weight"] @ x.mean((0, 1)) + parameters["fc.bias"])


def check(program: Path, parameters: dict[str, Array]) -> None:
    def call(*arguments: str) -> "subprocess.CompletedProcess[str]":
        return subprocess.run([program, "--model", "model", *arguments], capture_output=True, text=True, check=False)

    tiny_model.write(Path("model"), parameters)
    photograph = Image.fromarray(load_sample_image("china.jpg"))
    for picture in (photograph, photograph.crop((300, 200, 307, 219)).convert("L")):
        picture.save("picture.jpg")
        done = call("--save", "run.npz", "picture.jpg")
        assert done.returncode == 0, done.stderr
        with np.load("run.npz") as saved:
            assert saved["picture"].shape == (picture.height, picture.width, 3)
            expected = reference_logits(parameters, saved["picture"])
            np.testing.assert_allclose(saved["logits"], expected, rtol=0, atol=1e-4)
        named = [line.partition("%  ")[2] for line in done.stdout.splitlines()]
        assert named == [LABELS[number] for number in np.argsort(-expected)[:5]], done.stdout
    assert "usage: classify" in call().stderr
    assert "cannot read 'model/config.json'" in call("model/config.json").stderr
    tiny_model.write(Path("model"), parameters, "resnet18d")
    assert "resnet18d is no plain ResNet" in call("picture.jpg").stderr


def main() -> None:
    program = Path(sys.argv[1]).resolve()
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        check(program, tiny_model.random_parameters())
    print("classify agrees with NumPy")


if __name__ == "__main__":
    main()
