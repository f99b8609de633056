"""The targets for what weft costs besides its kernels. program/overheads.cpp has the probes."""

import statistics

from report import Target, milliseconds
from section import Parts, Run
from timer import take_turns

PROBES = (
    "warm_call new_length compile_elementwise compile_softmax profiler_off profiler_on profiler_triad profiler_softmax"
)
SECONDS = 0.1  # For each repetition.


def profiler_cost(what: str, goal: int, without: float, with_it: float) -> Target:
    extra = (with_it - without) * 1e9
    measured = f"{extra:+.1f} ns ({with_it * 1e9:.1f} against {without * 1e9:.1f})"
    return Target(what, f"{goal} ns a call or less", measured, extra <= goal)


def section(run: Run) -> Parts:
    budget = 0 if run.is_check else SECONDS
    rows = take_turns(filter(run.chooses, PROBES.split()), lambda name: run.weft.ask(name, budget), run.repetitions)
    seconds = {name: statistics.median(row["seconds"] for row in each) for name, each in rows.items()}

    if "warm_call" in rows:
        nanoseconds, allocations = seconds["warm_call"] * 1e9, max(row["allocations"] for row in rows["warm_call"])
        yield Target(
            "warm `out = 2*a + b*c`, 16 floats, one thread",
            "60 ns or less, no allocation",
            f"{nanoseconds:.0f} ns, {allocations:.2g} allocations",
            nanoseconds <= 60 and allocations == 0,
        )
    if time := seconds.get("new_length"):
        what = "`a(slice(k)) += c * b(slice(k))` over 1,024 lengths"
        yield Target(what, "200 ns or less", f"{time * 1e9:.0f} ns", time <= 200e-9)
    for name, what, goal in [("elementwise", "an elementwise expression", 5), ("softmax", "a softmax", 20)]:
        if time := seconds.get(f"compile_{name}"):
            limit = 1.2 * goal
            goal_text = f"about {goal} ms (up to {limit:g})"
            yield Target(f"compiling {what}", goal_text, f"{milliseconds(time)} ms", time * 1e3 <= limit)
    if off := rows.get("profiler_off"):
        yield profiler_cost("the profiler, switched off again", 2, off[0]["seconds_before"], off[0]["seconds_after"])
        if "profiler_on" in rows:
            yield profiler_cost("the profiler, switched on", 150, seconds["profiler_off"], seconds["profiler_on"])
    for name in ("triad", "softmax"):
        if profiled := rows.get(f"profiler_{name}"):
            error = statistics.median(row["profiled_seconds"] / row["seconds"] for row in profiled) - 1
            measured = f"{error:+.1%} of {milliseconds(seconds[f'profiler_{name}'])} ms"
            yield Target(f"the profiler's time for a {name}", "within 10%", measured, abs(error) <= 0.1)
