"""Times weft beside NumPy, PyTorch, Inductor and XLA, checks every result, and writes a table and a chart."""

import argparse
import importlib
import json
import os
import re
import sys
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing
from dataclasses import asdict, dataclass, field
from functools import partial
from importlib.metadata import version
from itertools import chain
from pathlib import Path
from typing import Self

import chart
import files
import peer_tables
import scaling
import training
from report import Target, cpu_name, milliseconds, page
from run_peers import PEERS, peers_of
from worker import Row, RunError, WeftWorker, peer_worker, weft_worker
from workloads import Workload

# A workload's name, the name of one of its rows, and what measures that row.
Step = tuple[str, str, Callable[[], Row]]


@dataclass
class Record:
    """The latest row of each workload and peer, and what they ran on."""

    setup: str
    rows: dict[str, dict[str, Row]] = field(default_factory=dict)

    @classmethod
    def load(cls, path: Path) -> Self:
        return cls(**json.loads(path.read_text()))

    def save(self, path: Path) -> None:
        path.write_text(json.dumps(asdict(self), indent=1) + "\n")


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="./dev bench --peers", description=__doc__)
    parser.add_argument("build", type=Path, help=argparse.SUPPRESS)
    parser.add_argument("folder", type=Path, help=argparse.SUPPRESS)
    parser.add_argument("pattern", nargs="?", default=".", help="a regular expression over the workloads' names")
    parser.add_argument("--threads", type=int, default=len(os.sched_getaffinity(0)), help="default: every CPU")
    suites = parser.add_mutually_exclusive_group()
    for suite, what in [
        ("workloads", "run only the forward workloads, which by default the gradients follow"),
        ("gradients", "run only the workloads that go forward and backward, and the training step"),
        ("variants", "run the workloads with odd extents, other axes and double"),
        ("scaling", "run weft alone, with a tenth and with ten times the work"),
        ("gpt2", "compare examples/gpt2 with PyTorch on the real model"),
    ]:
        suites.add_argument(f"--{suite}", dest="suite", action="store_const", const=suite, help=what)
    reuse = parser.add_mutually_exclusive_group()
    reuse.add_argument("--weft-only", action="store_true", help="reuse the peers' saved rows, where there are any")
    reuse.add_argument("--report", action="store_true", help="run nothing, and report the saved rows again")
    arguments = parser.parse_intermixed_args()
    if not 1 <= arguments.threads <= len(os.sched_getaffinity(0)):
        parser.error(f"--threads must be from 1 to the {len(os.sched_getaffinity(0))} CPUs that may be used")
    return arguments


def use_threads(count: int) -> None:
    """For every process started from now on. XLA has no setting, and takes the CPUs that it may use."""
    os.sched_setaffinity(0, sorted(os.sched_getaffinity(0))[:count])
    os.environ.update(dict.fromkeys(["WEFT_NUM_THREADS", "OMP_NUM_THREADS", "MKL_NUM_THREADS"], str(count)))


def describe_setup(threads: int) -> str:
    versions = ", ".join(f"{name} {version(name)}" for name in ("numpy", "torch", "jax"))
    return f"{cpu_name()}. Threads: {threads}. {versions}."


def select_workloads(suites: Sequence[str], pattern: str) -> dict[str, list[Workload]]:
    """For each suite in which any match."""
    known = {suite: importlib.import_module("workloads" if suite == "scaling" else suite).WORKLOADS for suite in suites}
    try:
        matches = re.compile(pattern).search
    except re.error as error:
        sys.exit(f"{pattern!r} is no regular expression: {error}")
    selected = {suite: [load for name, load in known[suite].items() if matches(name)] for suite in suites}
    if not any(selected.values()):
        sys.exit(f"no workload matches {pattern!r}; there are: {', '.join(chain(*known.values()))}")
    return {suite: loads for suite, loads in selected.items() if loads}


def run_weft(weft: WeftWorker, load: Workload) -> Row:
    inputs = load.make_inputs()
    with weft.given(load.name, inputs) as folder:
        time.sleep(0.3)  # Lets the threads of whatever ran last go to sleep.
        row = weft.ask(load.name)
        try:
            return row | {"error": files.check_results(folder, load, inputs)}
        except ValueError as wrong:
            raise RunError(str(wrong)) from wrong


def comparison_steps(
    arguments: argparse.Namespace, weft: WeftWorker, suite: str, loads: Sequence[Workload], record: Record
) -> Iterator[Step]:
    """All take turns on one workload before the next, so that a slow spell of the machine falls on them alike."""
    peers = [peer_worker(name, suite, arguments.folder / "inductor") for name in PEERS]
    for load in loads:
        yield load.name, "weft", partial(run_weft, weft, load)
        for peer in peers:
            is_reused = arguments.weft_only and peer.name in record.rows.get(load.name, {})
            if peer.name in peers_of(load) and not is_reused:
                yield load.name, peer.name, partial(peer.ask, load.name)
    for peer in peers:
        peer.close()


def scaling_steps(weft: WeftWorker, loads: Sequence[Workload]) -> Iterator[Step]:
    def run(sized: Workload, work: float) -> Row:
        with closing(weft):  # A process for each size, which then gets a specialised kernel.
            return run_weft(weft, sized) | {"work": work}

    for load in loads:
        for sized, work in scaling.sizes(load):
            yield load.name, sized.name.partition(".")[2], partial(run, sized, work)


def take_steps(steps: Iterator[Step], record: Record, path: Path) -> list[str]:
    """Saves each row as it comes. Returns the failures."""
    failures = []
    for name, key, measure in steps:
        rows = record.rows.setdefault(name, {})
        try:
            rows[key] = measure()
            print(f"{name}, {key}: {milliseconds(rows[key]['seconds'])} ms", file=sys.stderr)
        except RunError as failure:
            rows.pop(key, None)
            failures.append(str(failure))
        record.save(path)
    return failures


def comparison_report(suite: str, loads: Sequence[Workload], record: Record) -> tuple[list[str | Target], str | None]:
    """The tables, and a chart if there is anything to draw."""
    comparisons = {
        load.name: peer_tables.Comparison(load.name, rows["weft"], {peer: rows[peer] for peer in PEERS if peer in rows})
        for load in loads
        if (rows := record.rows.get(load.name, {})).keys() >= {"weft", *peers_of(load)}
    }
    missing = [f"`{load.name}`" for load in loads if load.name not in comparisons]
    step = comparisons.pop(training.STEP.name, None)
    others = list(comparisons.values())
    parts: list[str | Target] = []
    if others and suite == "gradients":
        parts += ["Forward and backward together.", *peer_tables.report(others, *peer_tables.GRADIENT_TARGETS)]
    elif others:
        targets = peer_tables.VARIANT_TARGETS if suite == "variants" else peer_tables.FORWARD_TARGETS
        parts += peer_tables.report(others, *targets)
    if step:
        parts += peer_tables.training_report(step)
    if missing:
        parts.append(f"Failed or not run, and so left out: {', '.join(missing)}.")
    return parts, chart.draw(others) if peer_tables.mean_ratio(others) else None


def write_report(suite: str, loads: Sequence[Workload], record: Record, path: Path) -> None:
    """Prints it, and writes it beside the saved rows."""
    written = [path, path.with_suffix(".md")]
    parts: list[str | Target]
    if suite == "scaling":
        parts = [scaling.report((load.name, record.rows.get(load.name, {})) for load in loads)]
    else:
        parts, drawing = comparison_report(suite, loads, record)
        if drawing:
            written.append(path.with_suffix(".svg"))
            written[-1].write_text(drawing)
    text = page([record.setup, *parts])
    path.with_suffix(".md").write_text(text)
    print(text, flush=True)
    print(f"See {', '.join(map(str, written))}", file=sys.stderr)


def run_suite(arguments: argparse.Namespace, suite: str, loads: Sequence[Workload]) -> list[str]:
    """Measures and reports. Returns the failures."""
    path = arguments.folder / f"{suite}.json"
    if arguments.report:
        if not path.exists():
            return [f"there are no saved rows in {path}"]
        write_report(suite, loads, Record.load(path), path)
        return []
    record = Record(describe_setup(arguments.threads))
    # Rows of another machine, thread count or version cannot be compared with new ones.
    if path.exists() and (saved := Record.load(path)).setup == record.setup:
        record = saved
    with weft_worker(arguments.build / "benchmarks/weft-peers", "--save") as weft:
        is_scaling = suite == "scaling"
        steps = scaling_steps(weft, loads) if is_scaling else comparison_steps(arguments, weft, suite, loads, record)
        failures = take_steps(steps, record, path)
    write_report(suite, loads, record, path)
    return failures


def main() -> None:
    arguments = parse_arguments()
    use_threads(arguments.threads)
    if arguments.suite == "gpt2":
        script = Path(__file__).parents[1] / "examples/gpt2/compare.py"
        os.execv(sys.executable, [sys.executable, str(script), f"{arguments.build}/examples/gpt2"])

    suites = [arguments.suite] if arguments.suite else ["workloads", "gradients"]
    failures = []
    for suite, loads in select_workloads(suites, arguments.pattern).items():
        failures += run_suite(arguments, suite, loads)
    sys.exit("\n".join(failures) or None)


if __name__ == "__main__":
    main()
