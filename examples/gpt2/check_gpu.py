"""Checks that the gpt2 example gives the CPU's text on a GPU, with a tiny model: python check_gpu.py PATH_TO_GPT2."""

import os
import sys
import tempfile
from pathlib import Path

import numpy as np
import tiny_model
from check import call
from tiny_model import Array


def generate(program: Path, device: str, prompt: str, count: int) -> tuple[bytes, Array, Array]:
    """The text, tokens and logits of the model in the folder `model`."""
    done = call(program, "--model", "model", "--device", device, "--tokens", str(count), "--save", "run.npz", prompt)
    assert done.returncode == 0 and f"on {device}".encode() in done.stderr, done.stderr
    with np.load("run.npz") as saved:
        return done.stdout, saved["tokens"], saved["logits"]


def check_agreement(program: Path, device: str, prompt: str, count: int) -> None:
    text, tokens, logits = generate(program, device, prompt, count)
    cpu_text, cpu_tokens, cpu_logits = generate(program, "cpu", prompt, count)
    assert text == cpu_text and len(logits) == count
    np.testing.assert_array_equal(tokens, cpu_tokens)
    # A GPU has its own formula for tanh.
    np.testing.assert_allclose(logits, cpu_logits, rtol=0, atol=1e-4)


def check_refusals(program: Path) -> None:
    names = ("gpu", "", "cpu:0", "cuda:", "cuda:-1", "cuda:0x", "cuda0", f"cuda:{10**30}")
    for name, message in [*((name, "--device takes cpu, cuda or cuda:N") for name in names), ("cuda:63", "available")]:
        done = call(program, "--model", "model", "--device", name, "a")
        assert done.returncode == 1 and message in done.stderr.decode() and not done.stdout, done


def main() -> None:
    program = Path(sys.argv[1]).resolve()
    parameters = tiny_model.random_parameters()
    # Parameters of another dtype are converted on the device.
    parameters["wpe.weight"] = parameters["wpe.weight"].astype(np.float16)
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        tiny_model.write(Path("model"), parameters)
        check_agreement(program, "cuda", "the cache", 12)
        check_agreement(program, "cuda:0", "a", 1)
        check_refusals(program)
    print("gpt2 agrees with the CPU")


if __name__ == "__main__":
    main()
