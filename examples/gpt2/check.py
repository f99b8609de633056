"""Checks the gpt2 example against NumPy on a tiny random model: python check.py PATH_TO_GPT2."""

import math
import os
import re
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
import tiny_model
from tiny_model import BLOCKS, BYTES, CONTEXT, HEADS, LETTERS, PIECES, WIDTH, Array

Done = subprocess.CompletedProcess[bytes]


def rounded(weights: Array, bits: int) -> Array:
    """As matrix.cpp rounds them, with a row for each output."""
    if bits == 32:
        return weights
    blocks = weights.reshape(len(weights), -1, math.gcd(weights.shape[1], 32))
    offsets = blocks.min(-1, keepdims=True)
    scales = (blocks.max(-1, keepdims=True) - offsets) / np.float32(2**bits - 1)
    levels = np.rint((blocks - offsets) / np.where(scales > 0, scales, 1))
    return np.asarray(levels * scales + offsets).reshape(weights.shape)


def reference_logits(parameters: dict[str, Array], tokens: Array, bits: int) -> Array:
    """The logits after each token, in float64 and with no cache."""

    def normalize(x: Array, name: str) -> Array:
        scaled = (x - x.mean(-1, keepdims=True)) / np.sqrt(x.var(-1, keepdims=True) + 1e-5)
        return np.asarray(scaled * parameters[f"{name}.weight"] + parameters[f"{name}.bias"])

    def linear(x: Array, name: str) -> Array:
        return np.asarray(x @ rounded(parameters[f"{name}.weight"].T, bits).T + parameters[f"{name}.bias"])

    count = len(tokens)
    x = parameters["wte.weight"][tokens].astype(np.float64) + parameters["wpe.weight"][:count]
    for block in (f"h.{index}" for index in range(BLOCKS)):
        projected = linear(normalize(x, f"{block}.ln_1"), f"{block}.attn.c_attn")
        queries, keys, values = projected.reshape(count, 3, HEADS, -1).transpose(1, 2, 0, 3)
        weights = np.tril(np.exp(queries @ keys.mT / np.sqrt(WIDTH // HEADS)))
        mixed = weights / weights.sum(-1, keepdims=True) @ values
        x += linear(mixed.transpose(1, 0, 2).reshape(count, WIDTH), f"{block}.attn.c_proj")
        h = linear(normalize(x, f"{block}.ln_2"), f"{block}.mlp.c_fc")
        x += linear(0.5 * h * (1 + np.tanh(np.sqrt(2 / np.pi) * (h + 0.044715 * h**3))), f"{block}.mlp.c_proj")
    return np.asarray(normalize(x, "ln_f") @ rounded(parameters["wte.weight"], max(bits, 8)).T)


def call(program: Path, *arguments: str | bytes, **variables: str) -> Done:
    return subprocess.run([program, *arguments], capture_output=True, check=False, env=os.environ | variables)


def check_run(
    program: Path, parameters: dict[str, Array], prompt: str, count: int, bits: int = 32
) -> tuple[list[str], int]:
    """Continues the prompt with the model in the folder `model`. Returns its pieces, and the plans compiled."""
    done = call(program, "--model", "model", "--bits", str(bits), "--tokens", str(count), "--save", "run.npz", prompt)
    assert done.returncode == 0, done.stderr
    with np.load("run.npz") as saved:
        tokens, logits = saved["tokens"], saved["logits"]
    start = len(tokens) - len(logits)
    assert len(logits) == min(count, CONTEXT + 1 - start)
    expected = reference_logits(parameters, tokens[:-1], bits)[start - 1 :]
    np.testing.assert_allclose(logits, expected, rtol=0, atol=1e-3)
    np.testing.assert_array_equal(tokens[start:], expected.argmax(-1))
    added = bytes(BYTES[LETTERS.index(letter)] for token in tokens[start:] for letter in PIECES[token])
    assert done.stdout == prompt.encode() + added + b"\n", done.stdout
    compiled = re.search(rb"(\d+) plans compiled.* 0 evaluations interpreted", done.stderr)
    assert compiled, done.stderr
    return [PIECES[token] for token in tokens[:start]], int(compiled[1])


def check_perplexity(program: Path, parameters: dict[str, Array]) -> None:
    """Of a text that is a little longer than the context, with a token for each letter."""
    text = "abcd" * (CONTEXT // 4 + 3)
    Path("text.txt").write_text(text)
    tokens = np.array([PIECES.index(letter) for letter in text])
    surprises: list[float] = []
    for piece in (tokens[: CONTEXT + 1], tokens[CONTEXT:]):
        logits = reference_logits(parameters, piece[:-1], 32)
        surprises += list(np.log(np.exp(logits).sum(-1)) - logits[np.arange(len(logits)), piece[1:]])
    done = call(program, "--model", "model", "--perplexity", "text.txt")
    assert math.isclose(float(done.stdout.split()[1]), np.exp(np.mean(surprises)), rel_tol=1e-4), done


def check_generation(program: Path, parameters: dict[str, Array]) -> None:
    tiny_model.write(Path("model"), parameters)
    # Merges go by rank and stay within a word. The last of several spaces starts the next word.
    pieces, few = check_run(program, parameters, "her's!   there12 fé\n!<|endoftext|>", 20)
    assert " ".join(pieces) == "he r 's ! ĠĠ Ġthe r e 12 Ġ fÃ© Ċ ! <|endoftext|>", pieces
    pieces, many = check_run(program, parameters, "the cache fills up", 10 * CONTEXT)
    assert many <= few + 4, f"{few} plans for 20 tokens, but {many} for the whole context"

    for bits in (8, 4):
        check_run(program, parameters, "narrow weights", 3, bits)
    check_perplexity(program, parameters)

    halves = {name: values.astype(np.float16) for name, values in parameters.items()}
    tiny_model.write(Path("model"), {f"transformer.{name}": values for name, values in halves.items()})
    assert check_run(program, halves, "", 1)[0] == ["<|endoftext|>"]


def check_refusals(program: Path, parameters: dict[str, Array]) -> None:
    def refused(message: str, *arguments: str | bytes) -> None:
        done = call(program, "--model", "model", *arguments)
        assert done.returncode in (1, 2) and message in done.stderr.decode() and not done.stdout, done

    tiny_model.write(Path("model"), parameters)
    refused("usage: gpt2")
    refused("usage: gpt2", "two", "prompts")
    refused("--tokens takes a whole number", "--tokens", "0", "a")
    refused("--bits takes 32, 8 or 4", "--bits", "5", "a")
    refused("not valid UTF-8", b"a\xff")
    refused(f"the prompt has {CONTEXT + 1} tokens", "a" * (CONTEXT + 1))
    refused("cannot read 'absent/vocab.json'", "--model", "absent", "a")
    misfits: list[tuple[dict[str, object], str]] = [
        ({"n_layer": BLOCKS + 1}, f"no parameter h.{BLOCKS}.ln_1.weight"),
        ({"n_embd": 2 * WIDTH}, "wte.weight has shape"),
        ({"n_head": 5}, "n_head must divide n_embd"),
        ({"activation_function": "relu"}, "activation_function must be"),
    ]
    for setting, message in misfits:
        tiny_model.write(Path("model"), parameters, **setting)
        refused(message, "a")


def check_fetching(program: Path, parameters: dict[str, Array]) -> None:
    """A folder stands in for the hub."""
    variables = {"HF_ENDPOINT": Path("hub").absolute().as_uri(), "XDG_CACHE_HOME": str(Path("cache").absolute())}
    assert b"cannot fetch" in call(program, "a", **variables).stderr
    assert not any(Path("cache/weft-models/gpt2").iterdir())
    tiny_model.write(Path("hub/openai-community/gpt2/resolve/main"), parameters)
    for should_fetch in (True, False):
        done = call(program, "--tokens", "1", "a", WEFT_BACKEND="interpreter", **variables)
        assert done.returncode == 0 and (b"fetching" in done.stderr) == should_fetch, done


def main() -> None:
    program = Path(sys.argv[1]).resolve()
    parameters = tiny_model.random_parameters()
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        check_generation(program, parameters)
        check_refusals(program, parameters)
        if shutil.which("curl"):
            check_fetching(program, parameters)
    print("gpt2 agrees with NumPy")


if __name__ == "__main__":
    main()
