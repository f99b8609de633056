"""Times each of weft's operations beside NumPy's, and checks that they agree."""

import statistics
from collections.abc import Sequence
from functools import lru_cache

import files
import numpy as np
from numpy_cases import Array, Case, Operand, cases, embedding, make_array, mask
from report import Target, each_within, milliseconds, table
from section import Parts, Run
from timer import median_seconds
from worker import Row, RunError

SIDE, CHECK_SIDE = 1000, 100
SECONDS = 0.025  # For each case in each library.
EXTEND_CALLS = 1_000_000

# Neighbouring cases share their operands, which take longer to draw than to use.
drawn = lru_cache(8)(make_array)


def arrays_of(operands: Sequence[Operand]) -> list[Array]:
    """The position is the seed, so that equal recipes in one call give different arrays. A case may write to them."""
    return [drawn(operand, position).copy() for position, operand in enumerate(operands)]


def call_weft(run: Run, operation: str, arrays: Sequence[Array], is_timed: bool) -> tuple[list[Array], Row]:
    """The results of a first call, and the row of the timed calls that follow, if any do."""
    name = f"numpy/{operation}"
    with run.weft.given(name, arrays) as folder:
        row = run.weft.ask(name, 0)
        return files.read_arrays(folder, "result"), run.weft.ask(name, SECONDS) if is_timed else row


def same_distribution(ours: Array, theirs: Array) -> bool:
    """Kolmogorov and Smirnov's test, which samples of one distribution fail about once in ten million times."""
    first, second = (np.sort(sample.ravel()[:20_000]) for sample in (ours, theirs))
    points = np.concatenate([first, second])
    gaps = np.searchsorted(first, points, "right") - np.searchsorted(second, points, "right")
    return bool(np.abs(gaps).max() < 3 * np.sqrt(2 * first.size))


def require_agreement(case: Case, ours: Array, theirs: Array) -> None:
    if (ours.dtype, ours.shape) != (theirs.dtype, theirs.shape):
        raise RunError(f"{ours.dtype} {ours.shape}, but NumPy gives {theirs.dtype} {theirs.shape}")
    if case.agreement == "distribution":
        if not same_distribution(ours, theirs):
            raise RunError("not NumPy's distribution")
        return
    is_right = ours == theirs
    if theirs.dtype.kind in "fc" and not is_right.all():
        epsilon = float(np.finfo(theirs.dtype).eps)
        # NumPy adds in sequence along axis 0 and in a scan, which loses up to half the digits.
        tolerance = epsilon**0.5 if case.agreement == "sums" else 8 * epsilon
        is_right = np.isclose(ours, theirs, rtol=tolerance, atol=tolerance * float(np.abs(theirs.flat[:1000]).mean()))
    if not is_right.all():
        first = int(np.argmin(is_right))
        raise RunError(f"element {first} is {ours.flat[first]}, but NumPy gives {theirs.flat[first]}")


def compare(run: Run, case: Case) -> Row:
    """weft's row, with NumPy's time if it is timed."""
    arrays = arrays_of(case.operands)
    results, row = call_weft(run, case.operation, arrays, not run.is_check)
    for ours, theirs in zip(results, files.as_tuple(case.numpy(*arrays)), strict=True):
        require_agreement(case, ours, np.asarray(theirs))
    return row if run.is_check else row | {"numpy": median_seconds(lambda: case.numpy(*arrays), SECONDS)}


def operations(run: Run) -> Parts:
    rows, faults = {}, []
    for case in cases(CHECK_SIDE if run.is_check else SIDE):
        try:
            if run.chooses(case.name):
                rows[case.name.removeprefix("numpy/")] = compare(run, case)
        except RunError as fault:
            faults.append(f"{case.name}: {fault}")
    if faults:
        raise RunError("\n".join(faults))
    if run.is_check or not rows:
        return
    ratios = {name: row["numpy"] / row["seconds"] for name, row in rows.items()}
    threads, median = next(iter(rows.values()))["threads"], statistics.median(ratios.values())
    yield (
        f"A million elements, beside NumPy {np.__version__}. Threads: {threads} for weft, 1 for NumPy outside BLAS. "
        f"Each call allocates its result. The median ratio is {median:.2f}."
    )
    times = {name: [milliseconds(row["seconds"]), milliseconds(row["numpy"])] for name, row in rows.items()}
    cells = ([f"`{name}`", *times[name], f"{ratios[name]:.2f}"] for name in rows)
    yield table(["operation", "weft", "NumPy", "NumPy / weft"], cells)
    yield from each_within(f"speed over NumPy's, each of {len(ratios)} operations", ratios, 1)


def fusion_targets(run: Run) -> Parts:
    plans = {
        "embedding_mean_plan": ("`mean(table(ids), 1)`", embedding(SIDE)),
        "masked_mean_plan": ("a masked mean", [Operand("unit", (SIDE, SIDE)), mask((SIDE, SIDE))]),
    }
    for operation, (what, operands) in plans.items():
        if run.chooses(f"numpy/{operation}"):
            arrays = arrays_of(operands)
            [(kernels, temporary_bytes)], _ = call_weft(run, operation, arrays, is_timed=False)
            measured = f"kernels: {kernels}, temporary bytes: {temporary_bytes:,}"
            is_met = kernels == 1 and temporary_bytes < min(array.nbytes for array in arrays) / 2
            yield Target(what, "one kernel, no temporary the size of an input", measured, is_met, is_required=True)


def time_per_extend(run: Run, calls: int) -> float:
    arrays = arrays_of([Operand("normal", (4,)), Operand("limit", (), "int64", calls)])
    [rows], row = call_weft(run, "extend", arrays, is_timed=True)
    if not np.array_equal(rows, np.tile(arrays[0], (calls, 1))):
        raise RunError("numpy/extend: the tensor does not hold the rows that were appended")
    return float(row["seconds"] / calls)


def section(run: Run) -> Parts:
    yield from operations(run)
    yield from fusion_targets(run)
    if run.chooses("numpy/extend"):
        calls = 1000 if run.is_check else EXTEND_CALLS
        few, many = time_per_extend(run, calls // 10), time_per_extend(run, calls)
        measured = f"{many * 1e9:.0f} ns a call, against {few * 1e9:.0f} ns in a tenth as many"
        # In quadratic time it would be ten times as much.
        yield Target("a million calls of `extend`", "linear time: under twice as much a call", measured, many < 2 * few)
