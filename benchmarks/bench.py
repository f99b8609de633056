"""Times weft beside C++ rivals and NumPy's operations, measures its overheads, and prints the tables and targets."""

import argparse
import re
import sys
from pathlib import Path

import against_numpy
import against_rivals
import build_time
import choices
import cliffs
import deployment
import loops
import other_sizes
import overheads
from report import Target, cpu_name, page
from section import Run
from worker import RunError, weft_worker

SECTIONS = (against_rivals, other_sizes, cliffs, loops, choices, overheads, deployment, against_numpy, build_time)


def main() -> None:
    parser = argparse.ArgumentParser(prog="./dev bench", description=__doc__)
    parser.add_argument("folder", type=Path, help=argparse.SUPPRESS)
    parser.add_argument(
        "pattern",
        nargs="?",
        default=".",
        help="a regular expression over WORKLOAD/LIBRARY (weft, eigen, xtensor or hand), WORKLOAD/VARIANT (cached, "
        "generic, precompiled or precompiled_generic, each compared with WORKLOAD/weft if that matches too), "
        "WORKLOAD/other_size, cliff_NAME, loop_NAME, choices, new_length, "
        "warm_call, compile_elementwise, compile_softmax, profiler_off, profiler_on (compared with profiler_off), "
        "profiler_triad, profiler_softmax, first_call_triad, first_call_softmax, kmeans_size, build_time and "
        "numpy/OPERATION/VARIANT, such as numpy/exp/float32",
    )
    parser.add_argument("--repetitions", type=int, default=9, help="how many times to measure each benchmark")
    parser.add_argument("--check", action="store_true", help="check every result, and time nothing")
    parser.add_argument("--loops", action="store_true", help="only the loops, and beside their peers; add --peers")
    arguments = parser.parse_intermixed_args()
    if arguments.repetitions < 1:
        parser.error("--repetitions must be 1 or more")
    try:
        pattern = re.compile(arguments.pattern)
    except re.error as error:
        parser.error(f"{arguments.pattern!r} is no regular expression: {error}")

    folder = arguments.folder.resolve()
    parts: list[str | Target] = [f"{cpu_name()}. Times are medians, in ms of real time."]
    with weft_worker(folder / "weft-bench") as weft:
        run = Run(folder, weft, pattern, 1 if arguments.check else arguments.repetitions, arguments.check)
        run.has_peers = arguments.loops
        try:
            for module in (loops,) if arguments.loops else SECTIONS:
                parts += module.section(run)
                weft.close()  # Which shapes weft has met decides how it compiles the next.
        except RunError as error:
            sys.exit(str(error))
    if not run.chosen:
        sys.exit(f"no benchmark matches {arguments.pattern!r}; ./dev bench --help gives the names")
    if not arguments.check:
        print(page(parts), end="")
    elif missed := [part for part in parts if isinstance(part, Target) and part.is_required and not part.is_met]:
        sys.exit(page(missed))
    else:
        print(f"{len(run.chosen)} benchmarks gave the right results")


if __name__ == "__main__":
    main()
