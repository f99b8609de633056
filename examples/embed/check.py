"""Checks the embed example against NumPy on a tiny random model: python check.py PATH_TO_EMBED."""

import math
import os
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
import tiny_model
from tiny_model import BLOCKS, CONTEXT, HEADS, PIECES, WIDTH, Array

# Each line of the file, with its pieces. The last is longer than the context.
LINES = {
    "Weaver's CAFÉ!": "weave ##r [UNK] s cafe !",
    "a布b\tc": "a 布 b c",
    "we 42": "we [UNK]",
    "x " * 99 + "y": "x " * (CONTEXT - 2),
}


def reference_vector(parameters: dict[str, Array], pieces: str) -> Array:
    def normalize(x: Array, name: str) -> Array:
        scaled = (x - x.mean(-1, keepdims=True)) / np.sqrt(x.var(-1, keepdims=True) + 1e-12)
        return np.asarray(scaled * parameters[f"{name}.weight"] + parameters[f"{name}.bias"])

    def linear(x: Array, name: str) -> Array:
        return np.asarray(x @ parameters[f"{name}.weight"].T + parameters[f"{name}.bias"])

    tokens = [PIECES.index(piece) for piece in f"[CLS] {pieces} [SEP]".split()]
    rows = {"word": tokens, "position": list(range(len(tokens))), "token_type": [0]}
    embedded = sum(parameters[f"embeddings.{name}_embeddings.weight"][rows[name]].astype(float) for name in rows)
    x = normalize(np.asarray(embedded), "embeddings.LayerNorm")
    for block in (f"encoder.layer.{index}" for index in range(BLOCKS)):
        projected = [linear(x, f"{block}.attention.self.{name}") for name in ("query", "key", "value")]
        queries, keys, values = (part.reshape(len(x), HEADS, -1).swapaxes(0, 1) for part in projected)
        weights = np.exp(queries @ keys.mT / np.sqrt(WIDTH // HEADS))
        mixed = (weights / weights.sum(-1, keepdims=True) @ values).swapaxes(0, 1).reshape(x.shape)
        x = normalize(x + linear(mixed, f"{block}.attention.output.dense"), f"{block}.attention.output.LayerNorm")
        h = linear(x, f"{block}.intermediate.dense")
        h = 0.5 * h * (1 + np.vectorize(math.erf)(h / np.sqrt(2)))
        x = normalize(x + linear(h, f"{block}.output.dense"), f"{block}.output.LayerNorm")
    return np.asarray(x.mean(0) / np.linalg.norm(x.mean(0)))


def check(program: Path, parameters: dict[str, Array]) -> None:
    def call(*arguments: str) -> "subprocess.CompletedProcess[str]":
        return subprocess.run([program, "--model", "model", *arguments], capture_output=True, text=True, check=False)

    tiny_model.write(Path("model"), parameters)
    Path("lines.txt").write_bytes("\r\n\r\n".join(LINES).encode("utf-8-sig"))  # As Notepad saves it.
    done = call("--best", "3", "--save", "run.npz", "lines.txt", "weave")
    assert done.returncode == 0, done.stderr
    vectors = np.array([reference_vector(parameters, pieces) for pieces in LINES.values()])
    with np.load("run.npz") as saved:
        np.testing.assert_allclose(saved["lines"], vectors, rtol=0, atol=1e-5)
    best = np.argsort(-vectors @ reference_vector(parameters, "weave"))[:3]
    printed = [line.split(maxsplit=2)[1:] for line in done.stdout.splitlines()]
    assert printed == [[str(2 * row + 1), list(LINES)[row]] for row in best], done.stdout
    assert "usage: embed" in call("lines.txt").stderr
    assert "cannot read 'absent.txt'" in call("absent.txt", "a").stderr
    Path("lines.txt").write_bytes("a\ncafé".encode("latin-1"))
    assert "line 2: it is not valid UTF-8" in call("lines.txt", "a").stderr
    tiny_model.write(Path("model"), parameters, hidden_act="relu")
    assert "hidden_act must be" in call("lines.txt", "a").stderr


def main() -> None:
    program = Path(sys.argv[1]).resolve()
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        check(program, tiny_model.random_parameters())
    print("embed agrees with NumPy")


if __name__ == "__main__":
    main()
