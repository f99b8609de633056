"""Times workloads beside Eigen, xtensor and hand loops, and with each kind of weft's kernels, on the same buffers."""

import platform
import statistics
import subprocess
import sys
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from pathlib import Path

import files
import numpy as np
from report import Target, at_least, each_within, milliseconds, table
from section import Parts, Run
from timer import medians
from worker import Row, RunError
from workloads import WORKLOADS, Array

# Those that the files in rivals/ have.
NAMES = "triad_64k triad_16m bias_gelu adam transpose_add softmax layer_norm nearest_centroid jacobi_2d"
RIVALS = {"eigen": "Eigen", "xtensor": "xtensor", "hand": "hand loop"}
VARIANTS = {"precompiled": "precompiled", "generic": "generic", "precompiled_generic": "precompiled generic"}
SECONDS = 0.1  # For each repetition.
LARGE_INPUT_BYTES = 1 << 20


@dataclass
class Contest:
    """One workload's results, by contender. Contenders with the same bits have the same digest."""

    input_bytes: int  # Of the largest input.
    rows: dict[str, Row] = field(default_factory=dict)
    digests: dict[str, int] = field(default_factory=dict)
    seconds: dict[str, float] = field(default_factory=dict)

    def over_weft(self, *contenders: str) -> float | None:
        """The best of their times, over weft's."""
        times = [self.seconds[name] for name in contenders if name in self.seconds]
        return min(times) / self.seconds["weft"] if times and "weft" in self.seconds else None


def judge_of(name: str, inputs: Sequence[Array]) -> Callable[[int, Array], Array]:
    """Takes a result and its number, and says which elements agree with NumPy's in float64."""
    wide = [array.astype(np.float64) for array in inputs]
    if name == "nearest_centroid":  # Rounding may settle a near tie either way.
        distances = np.stack([np.sum((wide[0] - centroid) ** 2, 1) for centroid in wide[1]], 1)
        is_nearest = distances * (1 - 1e-6) <= distances.min(1, keepdims=True)
        return lambda _, labels: (is_nearest & (labels[:, None] == np.arange(len(wide[1])))).any(1)
    wanted = files.as_tuple(WORKLOADS[name].run(np, *wide))

    def judge(number: int, result: Array) -> Array:
        want = wanted[number]
        # The error is absolute below 1 and relative above, but that would let a small share or a small step be wrong.
        scale = want if name == "softmax" else 0.01 if (name, number) == ("adam", 0) else 1 + np.abs(want)
        return np.abs(result - want) <= (2e-5 if result.dtype == np.float32 else 1e-13) * scale

    return judge


def precompile(run: Run, folder: Path) -> None:
    """Makes the module that program/kernel_source.cpp loads."""
    targets = "aarch64" if platform.machine() == "aarch64" else "x86-64"  # As weft_precompile has by default.
    aot = [run.tool("aot"), "recording.weft", "--target", targets, "-o", "kernels.o"]
    link = [run.tool("compiler"), "-shared", "kernels.o", run.tool("runtime"), "-o", "kernels.so"]
    for command in (aot, link):
        subprocess.run(command, cwd=folder, stdout=sys.stderr, check=True)


def hold_contest(run: Run, name: str, contenders: Sequence[str]) -> Contest:
    """Raises RunError if a result is wrong, or a kernel does not come from where it should."""
    print(f"{name}: {', '.join(contenders)}", file=sys.stderr)
    inputs = WORKLOADS[name].make_inputs()
    judge = judge_of(name, inputs)
    run.weft.close()  # A formula that the process has met at another size would get a generic plan.
    contest = Contest(max(array.nbytes for array in inputs))
    with run.weft.given(name, inputs) as folder:
        is_precompiled = any(contender.startswith("precompiled") for contender in contenders)
        if is_precompiled or "cached" in contenders:
            run.weft.ask(name, 0, "recorded")
            run.weft.close()
        if is_precompiled:
            precompile(run, folder)
        for contender in contenders:
            contest.rows[contender] = run.weft.ask(name, 0, contender)
            if contender == "cached":
                run.weft.close()  # Or the JIT would find the loaded plan, and compile none.
            results = files.read_arrays(folder, "result")
            digest = hash(tuple(result.tobytes() for result in results))
            for number, result in enumerate([] if digest in contest.digests.values() else results):
                if not (is_right := judge(number, result)).all():
                    first = int(np.argmin(is_right))
                    raise RunError(f"{name}/{contender}: element {first} of result {number} is {result.flat[first]}")
            contest.digests[contender] = digest
        if not run.is_check:
            timed = [contender for contender in contenders if contender != "cached"]
            contest.seconds = medians(timed, lambda each: run.weft.ask(name, SECONDS, each)["seconds"], run.repetitions)
    return contest


def ratios_of(contests: dict[str, Contest], *contenders: str) -> dict[str, float]:
    return {name: ratio for name, contest in contests.items() if (ratio := contest.over_weft(*contenders))}


def ratio_cell(ratio: float | None) -> str:
    return f"{ratio:.2f}" if ratio else ""


def report_rivals(contests: dict[str, Contest]) -> Parts:
    rows = []
    for name, contest in contests.items():
        if any(times := [milliseconds(contest.seconds.get(library)) for library in ("weft", *RIVALS)]):
            plan = contest.rows.get("weft")
            counts = [f"{plan[key]:,}" if plan else "" for key in ("kernels", "temporary_bytes")]
            rows.append([f"`{name}`", *times, ratio_cell(contest.over_weft(*RIVALS)), *counts])
    if rows:
        yield table(["workload", "weft", *RIVALS.values(), "best rival / weft", "kernels", "temporary bytes"], rows)
    if ratios := ratios_of(contests, *RIVALS):
        yield from each_within("speed over the best rival, each workload", ratios, 0.9)
        yield at_least(f"the same, geometric mean of {len(ratios)}", statistics.geometric_mean(ratios.values()), 1.2)
    planned = [contest for contest in contests.values() if "weft" in contest.rows]
    if planned:
        share = max(contest.rows["weft"]["temporary_bytes"] / contest.input_bytes for contest in planned)
        # Half, so that a temporary just short of its input, such as a stencil's interior, counts.
        yield Target("temporaries", "none the size of an input", f"at most {share:.1%} of one", share < 0.5)


def report_variants(contests: dict[str, Contest]) -> Parts:
    rows = []
    for name, contest in contests.items():
        pairs = [(milliseconds(contest.seconds.get(each)), ratio_cell(contest.over_weft(each))) for each in VARIANTS]
        if any(cells := [cell for pair in pairs for cell in pair]):
            rows.append([f"`{name}`", milliseconds(contest.seconds.get("weft")), *cells])
    if rows:
        yield table(["workload", "JIT", *(cell for title in VARIANTS.values() for cell in (title, "/ JIT"))], rows)
    is_same = {
        f"`{name}/{variant}`": contest.digests[variant] == contest.digests["weft"]
        for name, contest in contests.items()
        for variant in ("cached", *VARIANTS)
        if contest.digests.keys() >= {"weft", variant}
    }
    if is_same:
        different = [name for name, same in is_same.items() if not same]
        measured = f"different: {', '.join(different)}" if different else f"the same in all {len(is_same)}"
        what = "results of cached, precompiled and generic kernels"
        yield Target(what, "the JIT's bits", measured, not different, is_required=True)
    slowdowns = ratios_of(contests, "precompiled")
    yield from each_within("precompiled time over the JIT's, each workload", slowdowns, 1.05, is_upper=True)
    large = {name: contest for name, contest in contests.items() if contest.input_bytes >= LARGE_INPUT_BYTES}
    for variant in ("generic", "precompiled_generic"):
        what = f"{VARIANTS[variant]} time over specialised, each large workload"
        yield from each_within(what, ratios_of(large, variant), 1.25, is_upper=True)


def section(run: Run) -> Parts:
    contests = {}
    for name in NAMES.split():
        # "cached" is first, while its process has no plan in memory.
        if contenders := [each for each in ("cached", "weft", *VARIANTS, *RIVALS) if run.chooses(f"{name}/{each}")]:
            contests[name] = hold_contest(run, name, contenders)
    if contests:
        row = next(row for contest in contests.values() for row in contest.rows.values())
        yield f"Target {row['target']}. Threads: {row['threads']} for weft and the hand loop, 1 for Eigen and xtensor."
    yield from report_rivals(contests)
    yield from report_variants(contests)
