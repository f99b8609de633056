"""Writes a tiny BERT with random parameters, for the tests: python tiny_model.py FOLDER."""

import json
import string
import sys
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from safetensors.numpy import save_file

Array = NDArray[Any]

WIDTH, HEADS, BLOCKS, CONTEXT = 24, 3, 2, 40
PIECES = ["[UNK]", "[CLS]", "[SEP]", "weave", "we", "##aver", "cafe", "!", "布", *string.ascii_lowercase]
PIECES += [f"##{letter}" for letter in string.ascii_lowercase]


def random_parameters() -> dict[str, Array]:
    layers: dict[str, tuple[int, ...]] = {"embeddings.LayerNorm": (WIDTH,)}
    for block in (f"encoder.layer.{index}" for index in range(BLOCKS)):
        for name in ("self.query", "self.key", "self.value", "output.dense"):
            layers[f"{block}.attention.{name}"] = (WIDTH, WIDTH)
        layers |= {f"{block}.intermediate.dense": (2 * WIDTH, WIDTH), f"{block}.output.dense": (WIDTH, 2 * WIDTH)}
        layers |= {f"{block}.attention.output.LayerNorm": (WIDTH,), f"{block}.output.LayerNorm": (WIDTH,)}
    rows = {"word": len(PIECES), "position": CONTEXT, "token_type": 2}
    shapes: dict[str, tuple[int, ...]] = {f"embeddings.{name}_embeddings.weight": (rows[name], WIDTH) for name in rows}
    for name, shape in layers.items():
        shapes |= {f"{name}.weight": shape, f"{name}.bias": shape[:1]}
    rng = np.random.default_rng(0)
    return {name: rng.normal(0, 0.1 if "bias" in name else 0.5, shape).astype("f4") for name, shape in shapes.items()}


def write(folder: Path, parameters: dict[str, Array], **settings: object) -> None:
    config = {
        "vocab_size": len(PIECES),
        "max_position_embeddings": CONTEXT,
        "hidden_size": WIDTH,
        "intermediate_size": 2 * WIDTH,
        "num_attention_heads": HEADS,
        "num_hidden_layers": BLOCKS,
    }
    folder.mkdir(parents=True, exist_ok=True)
    (folder / "config.json").write_text(json.dumps(config | settings))
    (folder / "vocab.txt").write_text("\n".join([*PIECES, ""]), encoding="utf-8")
    save_file(parameters, folder / "model.safetensors")


if __name__ == "__main__":
    write(Path(sys.argv[1]), random_parameters())
