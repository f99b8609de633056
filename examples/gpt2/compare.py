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
SCORED = Path(__file__).parents[2] / "docs/guide.md"  # Newer than the model, which so cannot know it.


@dataclass
class Run:
    """The times are medians in ms, without a first run that warms up."""

    tokens: list[int]
    logits: Any
    prompt_ms: float
    token_ms: float


def run_weft(program: Path, folder: Path | None, prompt: str, repeats: int, bits: int = 32) -> tuple[Run, Path, int]:
    """Also returns the model's folder, and how many plans were compiled."""
    with tempfile.TemporaryDirectory() as scratch:
        options = ["--tokens", str(NEW_TOKENS), "--repeat", str(repeats + 1), "--save", f"{scratch}/run.npz"]
        options += ["--bits", str(bits), *(["--model", str(folder)] if folder else [])]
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


def exact_logits(folder: Path, run: Run) -> Any:
    model = transformers.GPT2LMHeadModel.from_pretrained(folder, dtype=torch.float64).eval()
    with torch.inference_mode():
        return model(torch.tensor([run.tokens[:-1]]), logits_to_keep=len(run.logits)).logits[0].numpy()


def compare_bits(program: Path, folder: Path, repeats: int) -> None:
    """The widths take turns, so that a slow spell of the machine falls on all alike."""
    rounds = [{bits: run_weft(program, folder, PROMPTS[0], 1, bits)[0] for bits in (32, 8, 4)} for _ in range(repeats)]
    print("\n| bits | each new token | speed over 32 bits | perplexity |\n" + "| --: " * 4 + "|")
    for bits in rounds[0]:
        command: list[str | Path] = [program, "--model", folder, "--bits", str(bits), "--perplexity", SCORED]
        perplexity = float(subprocess.run(command, capture_output=True, check=True).stdout.split()[1])
        time_ms = statistics.median(runs[bits].token_ms for runs in rounds)
        speed = statistics.median(runs[32].token_ms / runs[bits].token_ms for runs in rounds)
        print(f"| {bits} | {time_ms:.1f} | {speed:.2f} | {perplexity:.2f} |", flush=True)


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
    print("largest error of a logit: weft | PyTorch | plans |\n" + "| --: " * 10 + "|")
    largest_errors = np.zeros(2)
    for prompt in PROMPTS:
        ours, folder, plans = run_weft(arguments.program, arguments.model, prompt, arguments.repeats)
        theirs = run_torch(folder, prompt, arguments.repeats)
        if ours.tokens != theirs.tokens:
            sys.exit(f"the tokens differ:\nweft    {ours.tokens}\nPyTorch {theirs.tokens}")
        exact = exact_logits(folder, theirs)
        errors = [np.abs(run.logits - exact).max() for run in (ours, theirs)]
        accuracy = " | ".join(f"{error:.1e}" for error in errors)
        times = [(ours.prompt_ms, theirs.prompt_ms), (ours.token_ms, theirs.token_ms)]
        cells = " | ".join(f"{weft:.1f} | {peer:.1f} | {peer / weft:.2f}" for weft, peer in times)
        print(f"| {len(ours.tokens) - len(ours.logits)} | {cells} | {accuracy} | {plans} |", flush=True)
        largest_errors = np.maximum(largest_errors, errors)
    print(f"\nAll {NEW_TOKENS} greedy tokens after each prompt are PyTorch's.")
    compare_bits(arguments.program, folder, arguments.repeats)
    if largest_errors[0] > 2 * largest_errors[1]:
        sys.exit("missed: the logits are over twice as far from those in float64 as PyTorch's are")


if __name__ == "__main__":
    main()
