"""The targets for a process's first call, and for the size of a program without the compiler."""

import os
import subprocess
import tempfile
from pathlib import Path

from report import Target, milliseconds
from section import Parts, Run
from timer import medians
from worker import RunError


def first_calls(run: Run, expression: str) -> dict[str, float]:
    """The seconds of a fresh process's first evaluation, by where its one plan came from."""

    def first_call(source: str, cache: str) -> float:
        program = run.folder / ("weft-first-call-precompiled" if source == "precompiled" else "weft-first-call")
        environment = os.environ | {"WEFT_CACHE_DIR": cache, "WEFT_FALLBACK": "error"}
        seconds, *counts = subprocess.check_output([program, expression], env=environment, text=True).split()
        found = dict(zip(sources, map(int, counts), strict=True))
        if found[source] != 1 or sum(found.values()) != 1:
            raise RunError(f"first_call_{expression}: expected one {source} plan, and got {found}")
        return float(seconds)

    sources = ("compiled", "loaded", "precompiled")
    # A fresh process is quick to run and varies much.
    rounds = 1 if run.is_check else 3 * run.repetitions
    with tempfile.TemporaryDirectory() as cache:
        first_call("compiled", cache)
        # Compiling is timed without the write to the cache.
        return medians(sources, lambda source: first_call(source, cache if source == "loaded" else "off"), rounds)


def stripped_megabytes(run: Run, name: str) -> float:
    with tempfile.TemporaryDirectory() as scratch:
        copy = Path(scratch) / "stripped"
        subprocess.run([run.tool("strip"), "-o", copy, run.tool(name)], check=True)
        return copy.stat().st_size / 1e6


def section(run: Run) -> Parts:
    for expression in ("triad", "softmax"):
        if run.chooses(f"first_call_{expression}"):
            compiled, loaded, linked = first_calls(run, expression).values()
            share = loaded / compiled
            measured = f"{milliseconds(loaded)} ms against {milliseconds(compiled)} ms ({share:.2f})"
            what = f"first {expression}"
            yield Target(f"{what}, from the disk cache", "a fifth of compiling or less", measured, share <= 0.2)
            yield Target(f"{what}, precompiled", "under 0.2 ms", f"{milliseconds(linked)} ms", linked < 0.2e-3)
    # A build without the examples has no k-means.
    if run.tool("kmeans") and run.chooses("kmeans_size"):
        program, runtime = stripped_megabytes(run, "kmeans"), stripped_megabytes(run, "runtime")
        measured = f"{program + runtime:.2f} MB, of which the runtime is {runtime:.2f}"
        yield Target("stripped k-means, its kernels and the runtime", "under 3 MB", measured, program + runtime < 3)
