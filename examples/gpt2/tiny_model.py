"""Writes a tiny GPT-2 with random parameters, for the tests: python tiny_model.py FOLDER."""

import json
import sys
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from safetensors.numpy import save_file

Array = NDArray[Any]

WIDTH, HEADS, BLOCKS, CONTEXT = 24, 3, 2, 160
# In merges.txt, U+0120 is a space.
MERGES = ["Ġ t", "h e", "Ġt he", "e r", "' s", "Ġ Ġ", "1 2", "Ã ©", "f Ã©", "e 1", "s !"]
VISIBLE = [*range(0x21, 0x7F), *range(0xA1, 0xAD), *range(0xAE, 0x100)]
# The bytes of the first 256 tokens. The characters from U+0100 stand for those that are not visible.
BYTES = VISIBLE + sorted(set(range(256)) - set(VISIBLE))
LETTERS = [*map(chr, VISIBLE), *map(chr, range(256, 512 - len(VISIBLE)))]
PIECES = [*LETTERS, *(merge.replace(" ", "") for merge in MERGES), "<|endoftext|>"]


def random_parameters() -> dict[str, Array]:
    layers: dict[str, tuple[int, ...]] = {"ln_f": (WIDTH,)}
    for block in range(BLOCKS):
        layers |= {
            f"h.{block}.ln_1": (WIDTH,),
            f"h.{block}.attn.c_attn": (WIDTH, 3 * WIDTH),
            f"h.{block}.attn.c_proj": (WIDTH, WIDTH),
            f"h.{block}.ln_2": (WIDTH,),
            f"h.{block}.mlp.c_fc": (WIDTH, 4 * WIDTH),
            f"h.{block}.mlp.c_proj": (4 * WIDTH, WIDTH),
        }
    shapes: dict[str, tuple[int, ...]] = {"wte.weight": (len(PIECES), WIDTH), "wpe.weight": (CONTEXT, WIDTH)}
    for name, shape in layers.items():
        shapes |= {f"{name}.weight": shape, f"{name}.bias": shape[-1:]}
    rng = np.random.default_rng(0)
    parameters = {name: rng.normal(0, 0.1 if "bias" in name else 0.5, shape) for name, shape in shapes.items()}
    # With a logit of 0, the end of the text never comes.
    parameters["wte.weight"][-1] = 0
    return {name: values.astype(np.float32) for name, values in parameters.items()}


def write(folder: Path, parameters: dict[str, Array], **settings: object) -> None:
    config = {"vocab_size": len(PIECES), "n_positions": CONTEXT, "n_embd": WIDTH, "n_head": HEADS, "n_layer": BLOCKS}
    folder.mkdir(parents=True, exist_ok=True)
    (folder / "config.json").write_text(json.dumps(config | settings))
    (folder / "vocab.json").write_text(json.dumps({piece: token for token, piece in enumerate(PIECES)}))
    (folder / "merges.txt").write_text("\n".join(["#version: 0.2", *MERGES, ""]), encoding="utf-8")
    save_file(parameters, folder / "model.safetensors")


if __name__ == "__main__":
    write(Path(sys.argv[1]), random_parameters())
