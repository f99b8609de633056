"""Times each workload precompiled at its usual size and run at an eighth more, beside the JIT's plan for that size."""

import sys

import files
import numpy as np
import scaling
from against_rivals import SECONDS, precompile
from report import each_within, milliseconds, table
from section import Parts, Run
from timer import medians
from worker import RunError
from workloads import WORKLOADS, Array, Inputs, normal

WINDOWS: dict[str, Inputs] = {
    "blur": lambda rng: [rng.integers(0, 256, (1500, 2000, 3), np.uint8), np.full(7, 1 / 7, np.float32)],
    "convolution": normal((1, 64, 56, 56), (64, 64, 3, 3)),
}
CONTENDERS = ("weft", "precompiled_generic")


def time_at_other_size(run: Run, name: str, inputs: list[Array]) -> dict[str, float]:
    print(f"{name}: at another size", file=sys.stderr)
    with run.weft.given(name, inputs) as folder:
        run.weft.ask(name, 0, "recorded")
        run.weft.close()
        precompile(run, folder)
        files.write_inputs(folder, scaling.stretch(name, inputs, 9 / 8)[0])
        bits = set()
        for contender in CONTENDERS:
            run.weft.ask(name, 0, contender)
            bits.add(tuple(result.tobytes() for result in files.read_arrays(folder, "result")))
        if len(bits) > 1:
            raise RunError(f"{name}: the precompiled kernel does not give the JIT's bits")
        rounds = 0 if run.is_check else run.repetitions
        return medians(CONTENDERS if rounds else (), lambda each: run.weft.ask(name, SECONDS, each)["seconds"], rounds)


def section(run: Run) -> Parts:
    # The tests precompile every kind of expression, so two are enough to check this script.
    cases = WINDOWS | ({} if run.is_check else {name: load.inputs for name, load in WORKLOADS.items()})
    rows, ratios = [], {}
    for name, inputs in cases.items():
        if run.chooses(f"{name}/other_size") and (
            seconds := time_at_other_size(run, name, inputs(np.random.default_rng(0)))
        ):
            ratios[name] = seconds["precompiled_generic"] / seconds["weft"]
            rows.append([f"`{name}`", *(milliseconds(seconds[each]) for each in CONTENDERS), f"{ratios[name]:.2f}"])
    if rows:
        yield table(["workload", "JIT", "precompiled at another size", "/ JIT"], rows)
    yield from each_within("precompiled at another size, time over the JIT's", ratios, 1.3, is_upper=True)
