"""The targets for cached, precompiled and generic kernels. `folder` is always the benchmarks' build folder."""

import os
import re
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

from results import Result, Results, Row, milliseconds, target, workload_names

VARIANTS = {"precompiled": "precompiled", "generic": "generic", "precompiled_generic": "precompiled generic"}
VARIANT_HEADER = ["workload", "JIT", *(cell for title in VARIANTS.values() for cell in (title, "/ JIT"))]
FIRST_CALLS = ("triad", "softmax")
LARGE_INPUT_BYTES = 1 << 20


def output_of(command: list[str], cache: str) -> str:
    environment = {**os.environ, "WEFT_CACHE_DIR": cache, "WEFT_FALLBACK": "error"}
    return subprocess.run(command, env=environment, stdout=subprocess.PIPE, text=True, check=True).stdout


def slowdowns(results: Results, variant: str) -> dict[str, float]:
    """The variant's time over that of the JIT's specialised kernel, for the workloads that ran in both."""
    return {
        workload: other.seconds / jit.seconds
        for workload in workload_names(results)
        if (jit := results.get(f"{workload}/weft")) and (other := results.get(f"{workload}/{variant}"))
    }


def variant_rows(results: Results) -> Iterator[Row]:
    ratios = {variant: slowdowns(results, variant) for variant in VARIANTS}
    for workload in workload_names(results):
        cells = []
        for variant, ratio in ratios.items():
            cells.append(milliseconds(results.get(f"{workload}/{variant}")))
            cells.append(f"{ratio[workload]:.2f}" if workload in ratio else "")
        if any(cells):
            yield [f"`{workload}`", milliseconds(results.get(f"{workload}/weft")), *cells]


def slowdown_target(what: str, ratios: dict[str, float], limit: float) -> Iterator[Row]:
    if ranked := sorted(ratios, key=ratios.__getitem__, reverse=True):
        slow = [name for name in ranked if ratios[name] > limit]
        highest = ", ".join(f"`{name}` {ratios[name]:.2f}" for name in slow or ranked[:1])
        yield target(what, f"{limit} or less", f"highest: {highest}", not slow)


def speed_targets(results: Results) -> Iterator[Row]:
    yield from slowdown_target(
        "precompiled time over the JIT's, each workload", slowdowns(results, "precompiled"), 1.05
    )
    for variant in ("generic", "precompiled_generic"):
        large = {
            workload: ratio
            for workload, ratio in slowdowns(results, variant).items()
            if results[f"{workload}/weft"].counters["input_bytes"] >= LARGE_INPUT_BYTES
        }
        yield from slowdown_target(f"{VARIANTS[variant]} time over specialised, each large workload", large, 1.25)


def cached_digests(folder: Path, workloads: list[str]) -> dict[str, int]:
    """The digest of each workload's results, from a process that found all its plans in a disk cache."""
    if not workloads:
        return {}
    command = [str(folder / "weft-run-once"), *workloads]
    with tempfile.TemporaryDirectory() as cache:
        output_of(command, cache)
        lines = output_of(command, cache).splitlines()
    digests = {}
    for workload, digest, compiled, loaded in map(str.split, lines):
        if int(compiled) > 0 or int(loaded) == 0:
            sys.exit(f"{workload}/cached: a second run compiled {compiled} plans and loaded {loaded}")
        digests[workload] = int(digest)
    return digests


def same_bits(folder: Path, results: Results, pattern: str) -> dict[str, bool]:
    """Whether each WORKLOAD/VARIANT gave the bits of WORKLOAD/weft, where both match the pattern."""
    digests = {name: int(result.counters["digest"]) for name, result in results.items() if "digest" in result.counters}
    workloads = [workload for workload in workload_names(results) if f"{workload}/weft" in digests]
    cached = cached_digests(folder, [workload for workload in workloads if re.search(pattern, f"{workload}/cached")])
    digests |= {f"{workload}/cached": digest for workload, digest in cached.items()}
    return {
        name: digests[name] == digests[f"{workload}/weft"]
        for workload in workloads
        for variant in ("cached", *VARIANTS)
        if (name := f"{workload}/{variant}") in digests
    }


def bits_targets(is_same: dict[str, bool]) -> Iterator[Row]:
    if is_same:
        different = [f"`{name}`" for name, same in is_same.items() if not same]
        measured = f"different: {', '.join(different)}" if different else f"the same in all {len(is_same)}"
        yield target("results of cached, precompiled and generic kernels", "the JIT's bits", measured, not different)


def time_first_call(program: Path, expression: str, cache: str, source: str) -> float:
    """The seconds of one fresh process's first evaluation. Exits unless its one plan came from `source`."""
    seconds, *counts = output_of([str(program), expression], cache).split()
    found = dict(zip(("compiled", "loaded", "precompiled"), map(int, counts), strict=True))
    if found[source] != 1 or sum(found.values()) != 1:
        sys.exit(f"first_call_{expression}: expected one {source} plan, and got {found}")
    return float(seconds)


def first_calls(folder: Path, expression: str, repetitions: int) -> Results:
    """The times by where the plan came from, taking turns. Compiling is timed without the write to the cache."""
    jit, runtime_only = folder / "weft-first-call", folder / "weft-first-call-precompiled"
    with tempfile.TemporaryDirectory() as cache:
        time_first_call(jit, expression, cache, "compiled")
        ways = {"compiled": (jit, "off"), "loaded": (jit, cache), "precompiled": (runtime_only, "off")}
        results = {source: Result() for source in ways}
        for _ in range(repetitions):
            for source, (program, folder_of_cache) in ways.items():
                results[source].times.append(time_first_call(program, expression, folder_of_cache, source))
    return results


def first_call_targets(folder: Path, pattern: str, repetitions: int) -> Iterator[Row]:
    for expression in FIRST_CALLS:
        if not re.search(pattern, f"first_call_{expression}"):
            continue
        times = first_calls(folder, expression, repetitions)
        share = times["loaded"].seconds / times["compiled"].seconds
        measured = f"{milliseconds(times['loaded'])} ms against {milliseconds(times['compiled'])} ms ({share:.2f})"
        yield target(f"first {expression}, from the disk cache", "a fifth of compiling or less", measured, share <= 0.2)
        linked = times["precompiled"]
        measured = f"{milliseconds(linked)} ms"
        yield target(f"first {expression}, precompiled", "under 0.2 ms", measured, linked.seconds < 0.2e-3)


def stripped_bytes(strip: str, file: str) -> int:
    with tempfile.TemporaryDirectory() as scratch:
        copy = Path(scratch) / "stripped"
        subprocess.run([strip, "-o", str(copy), file], check=True)
        return copy.stat().st_size


def size_targets(folder: Path, pattern: str) -> Iterator[Row]:
    """Nothing, in a build without the examples."""
    listing = folder / "deployed_kmeans.txt"
    if re.search(pattern, "kmeans_size") and listing.exists():
        strip, *files = listing.read_text().splitlines()
        program, runtime = (stripped_bytes(strip, file) / 1e6 for file in files)
        measured = f"{program + runtime:.2f} MB, of which the runtime is {runtime:.2f}"
        yield target("stripped k-means, its kernels and the runtime", "under 3 MB", measured, program + runtime < 3)
