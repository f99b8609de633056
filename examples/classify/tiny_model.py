"""Writes a tiny ResNet with random parameters, for the tests: python tiny_model.py FOLDER."""

import json
import sys
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from safetensors.numpy import save_file

Array = NDArray[Any]

SIDE, CROPPED_SHARE, MEAN, DEVIATION = 24, 0.8, [0.5, 0.4, 0.3], [0.2, 0.25, 0.3]
LABELS = [f"thing {number}" for number in range(7)]
# Each convolution's norm, shape and step. The first block is a basic one, and the second a bottleneck.
LAYERS = {
    "conv1": ("bn1", (8, 3, 7, 7), 2),
    "layer1.0.conv1": ("layer1.0.bn1", (8, 8, 3, 3), 1),
    "layer1.0.conv2": ("layer1.0.bn2", (8, 8, 3, 3), 1),
    "layer2.0.conv1": ("layer2.0.bn1", (6, 8, 1, 1), 1),
    "layer2.0.conv2": ("layer2.0.bn2", (6, 6, 3, 3), 2),
    "layer2.0.conv3": ("layer2.0.bn3", (20, 6, 1, 1), 1),
    "layer2.0.downsample.0": ("layer2.0.downsample.1", (20, 8, 1, 1), 2),
}


def random_parameters() -> dict[str, Array]:
    rng = np.random.default_rng(0)
    parameters = {"fc.weight": rng.normal(0, 0.3, (len(LABELS), 20)), "fc.bias": rng.normal(0, 1, len(LABELS))}
    for name, (norm, shape, _) in LAYERS.items():
        parameters[f"{name}.weight"] = rng.normal(0, np.prod(shape[1:]) ** -0.5, shape)
        parameters |= {f"{norm}.{part}": rng.normal(0, 0.3, shape[0]) for part in ("bias", "running_mean")}
        parameters |= {f"{norm}.{part}": rng.uniform(0.5, 1.5, shape[0]) for part in ("weight", "running_var")}
    return {name: values.astype(np.float32) for name, values in parameters.items()}


def write(folder: Path, parameters: dict[str, Array], architecture: str = "resnet2") -> None:
    pictures = {"input_size": [3, SIDE, SIDE], "crop_pct": CROPPED_SHARE, "mean": MEAN, "std": DEVIATION}
    config = {"architecture": architecture, "label_names": LABELS, "pretrained_cfg": pictures}
    folder.mkdir(parents=True, exist_ok=True)
    (folder / "config.json").write_text(json.dumps(config))
    save_file(parameters, folder / "model.safetensors")


if __name__ == "__main__":
    write(Path(sys.argv[1]), random_parameters())
