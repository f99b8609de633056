"""Compares the gpt2 example with PyTorch on the real model: the tokens, the logits and the speed."""

import argparse
import inspect
import os
import re
import statistics
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import torch
import transformers

STORY = (
    "The weaver's loom had stood in the attic for 120 years before anyone thought to ask how it worked. It was "
    "Zoë, the youngest, who found the punched cards: 4,096 of them, tied in bundles and labelled in a careful hand. "
    '"They\'re instructions," she said, "and we\'ll run them."\n\nEach card lifted some threads and left the '
    "others, and row by row a picture grew. "
)
PROMPTS = ["Alan Turing theorized that computers would one day become", STORY + "It showed", 6 * STORY + "At last"]
NEW_TOKENS = 48
TOLERANCE = 1e-3


@dataclass
class Run:
    """The times are medians in ms, without a first run that warms up."""

    tokens: list[int]
    logits: Any
    prompt_ms: float
    token_ms: float


def run_weft(program: Path, folder: Path | None, prompt: str, repeats: int) -> tuple[Run, Path, int]:
    """Also returns the model's folder, and how many plans were compiled."""
    with tempfile.TemporaryDirectory() as scratch:
        options = ["--tokens", str(NEW_TOKENS), "--repeat", str(repeats + 1), "--save", f"{scratch}/run.npz"]
        options += ["--model", str(folder)] if folder else []
        done = subprocess.run([program, *options, prompt], capture_output=True, check=False)
        log = done.stderr.decode(errors="replace")
        summary = re.search(r"^model (.*): (\d+) plans compiled", log, re.MULTILINE)
        if done.returncode != 0 or not summary:
            sys.exit(log)
        with np.load(f"{scratch}/run.npz") as saved:
            tokens, logits = saved["tokens"].tolist(), saved["logits"]
    times = re.findall(r"tokens in (\S+) ms, then (\d+) more one at a time in (\S+) ms", log)[1:]
    prompt_ms = statistics.median(float(reading) for reading, _, _ in times)
    token_ms = statistics.median(float(decoding) / int(steps) for _, steps, decoding in times)
    return Run(tokens, logits, prompt_ms, token_ms), Path(summary[1]), int(summary[2])


def generate(model: Any, prompt: list[int]) -> Run:
    """A bare loop, which is faster than the model's own `generate`. Like weft, it finds only the last logits."""
    # Newer releases of transformers renamed it.
    name = "cache" if "cache" in inspect.signature(model.forward).parameters else "past_key_values"
    tokens, fresh, cache = list(prompt), prompt, None
    logits: list[Any] = []
    times = [time.perf_counter()]
    while len(logits) < NEW_TOKENS and tokens[-1] != model.config.eos_token_id:
        output = model(torch.tensor([fresh]), use_cache=True, logits_to_keep=1, **{name: cache})
        cache = output[name]
        logits.append(output.logits[0, -1].numpy())
        fresh = [int(logits[-1].argmax())]
        tokens += fresh
        times.append(time.perf_counter())
    return Run(tokens, np.array(logits), 1e3 * (times[1] - times[0]), 1e3 * (times[-1] - times[1]) / (len(times) - 2))


def run_torch(folder: Path, prompt: str, repeats: int) -> Run:
    tokens = transformers.GPT2Tokenizer.from_pretrained(folder).encode(prompt)
    model = transformers.GPT2LMHeadModel.from_pretrained(folder, dtype=torch.float32).eval()
    with torch.inference_mode():
        runs = [generate(model, tokens) for _ in range(repeats + 1)][1:]
    prompt_ms = statistics.median(run.prompt_ms for run in runs)
    return Run(runs[0].tokens, runs[0].logits, prompt_ms, statistics.median(run.token_ms for run in runs))


def rounding_errors(folder: Path, run: Run) -> Any:
    """How far PyTorch's logits at each step are from its own in float64: the worse of with a cache and without."""
    model = transformers.GPT2LMHeadModel.from_pretrained(folder, dtype=torch.float32).eval()
    tokens = torch.tensor([run.tokens[:-1]])
    with torch.inference_mode():
        uncached = model(tokens, logits_to_keep=len(run.logits)).logits[0].numpy()
        exact = model.double()(tokens, logits_to_keep=len(run.logits)).logits[0].numpy()
    return np.abs([run.logits - exact, uncached - exact]).max(axis=(0, 2))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("program", type=Path)
    parser.add_argument("--model", type=Path, default=os.environ.get("GPT2_MODEL"), help="default: the program's")
    parser.add_argument("--repeats", type=int, default=3)
    arguments = parser.parse_args()
    threads = int(os.environ.setdefault("WEFT_NUM_THREADS", str(len(os.sched_getaffinity(0)))))
    torch.set_num_threads(threads)
    transformers.logging.disable_progress_bar()

    print(f"torch {torch.__version__}, transformers {transformers.__version__}. Threads: {threads}. Times in ms.\n")
    print("| prompt tokens | read: weft | PyTorch | ratio | each new token: weft | PyTorch | ratio | ", end="")
    print("largest logit difference | steps over 1e-3 | PyTorch against float64 | plans |\n" + "| --: " * 11 + "|")
    largest_error = 0.0
    for prompt in PROMPTS:
        ours, folder, plans = run_weft(arguments.program, arguments.model, prompt, arguments.repeats)
        theirs = run_torch(folder, prompt, arguments.repeats)
        if ours.tokens != theirs.tokens:
            sys.exit(f"the tokens differ:\nweft    {ours.tokens}\nPyTorch {theirs.tokens}")
        errors, rounding = np.abs(ours.logits - theirs.logits).max(axis=1), rounding_errors(folder, theirs)
        accuracy = f"{errors.max():.1e} | {(errors > TOLERANCE).sum()} of {len(errors)} | {rounding.max():.1e}"
        times = [(ours.prompt_ms, theirs.prompt_ms), (ours.token_ms, theirs.token_ms)]
        cells = " | ".join(f"{weft:.1f} | {peer:.1f} | {peer / weft:.2f}" for weft, peer in times)
        print(f"| {len(ours.tokens) - len(ours.logits)} | {cells} | {accuracy} | {plans} |", flush=True)
        largest_error = max(largest_error, float(errors.max()))
    print(f"\nAll {NEW_TOKENS} greedy tokens after each prompt are PyTorch's.")
    if largest_error > TOLERANCE:
        sys.exit(f"missed: the logits differ by up to {largest_error:.1e}, and the target is 1e-3")


if __name__ == "__main__":
    main()
