"""Times weft beside NumPy, PyTorch, Inductor and XLA, checks every result, and writes a table and a chart."""

import argparse
import importlib
import os
import re
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing
from functools import partial
from importlib.metadata import version
from pathlib import Path

import chart
import scaling
import tables
from run_peers import PEERS
from runs import Record, Row, RunError, WeftWorker, peer_worker
from workloads import Workload

# A workload's name, the name of one of its rows, and what measures that row.
Step = tuple[str, str, Callable[[], Row]]


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="./dev bench --peers", description=__doc__)
    parser.add_argument("build", type=Path, help=argparse.SUPPRESS)
    parser.add_argument("folder", type=Path, help=argparse.SUPPRESS)
    parser.add_argument("pattern", nargs="?", default=".", help="a regular expression over the workloads' names")
    parser.add_argument("--threads", type=int, default=len(os.sched_getaffinity(0)), help="default: every CPU")
    parser.set_defaults(suite="workloads")
    suites = parser.add_mutually_exclusive_group()
    for suite, what in [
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
    cpu = re.search(r"^model name\s*: (.*)$", Path("/proc/cpuinfo").read_text(), re.MULTILINE)
    versions = ", ".join(f"{name} {version(name)}" for name in ("numpy", "torch", "jax"))
    return f"{cpu[1] if cpu else 'An unnamed CPU'}. Threads: {threads}. {versions}."


def select_workloads(suite: str, pattern: str) -> list[Workload]:
    known = importlib.import_module("variants" if suite == "variants" else "workloads").WORKLOADS
    try:
        loads = [load for name, load in known.items() if re.search(pattern, name)]
    except re.error as error:
        sys.exit(f"{pattern!r} is no regular expression: {error}")
    return loads or sys.exit(f"no workload matches {pattern!r}; there are: {', '.join(known)}")


def comparison_steps(arguments: argparse.Namespace, loads: Sequence[Workload], record: Record) -> Iterator[Step]:
    """All take turns on one workload before the next, so that a slow spell of the machine falls on them alike."""
    weft = WeftWorker(weft_program(arguments))
    peers = [peer_worker(name, arguments.suite, arguments.folder / "inductor") for name in PEERS]
    for load in loads:
        yield load.name, "weft", partial(weft.run, load)
        for peer in peers:
            is_reused = arguments.weft_only and peer.name in record.rows.get(load.name, {})
            if peer.name in peers_of(load) and not is_reused:
                yield load.name, peer.name, partial(peer.run, load)
    for worker in (weft, *peers):
        worker.close()


def scaling_steps(arguments: argparse.Namespace, loads: Sequence[Workload]) -> Iterator[Step]:
    def run(sized: Workload, work: float) -> Row:
        with closing(WeftWorker(weft_program(arguments))) as weft:
            return weft.run(sized) | {"work": work}

    for load in loads:
        for sized, work in scaling.sizes(load):
            yield load.name, sized.name.partition(".")[2], partial(run, sized, work)


def weft_program(arguments: argparse.Namespace) -> Path:
    return Path(arguments.build, "benchmarks/peers/weft-peers")


def peers_of(load: Workload) -> set[str]:
    return {name for name in PEERS if name != "torch-library" or load.library}


def take_steps(steps: Iterator[Step], record: Record, path: Path) -> list[str]:
    """Saves each row as it comes. Returns the failures."""
    failures = []
    for name, key, measure in steps:
        rows = record.rows.setdefault(name, {})
        try:
            rows[key] = measure()
            print(f"{name}, {key}: {tables.milliseconds(rows[key]['seconds'])} ms", file=sys.stderr)
        except RunError as failure:
            rows.pop(key, None)
            failures.append(str(failure))
        record.save(path)
    return failures


def write_report(suite: str, loads: Sequence[Workload], record: Record, path: Path) -> None:
    """Prints it, and writes it beside the saved rows."""
    found = [(load, record.rows.get(load.name, {})) for load in loads]
    written = [path, path.with_suffix(".md")]
    if suite == "scaling":
        body = scaling.report((load.name, rows) for load, rows in found)
    else:
        complete = {load.name: rows for load, rows in found if rows.keys() >= {"weft", *peers_of(load)}}
        comparisons = [
            tables.Comparison(name, rows["weft"], {peer: rows[peer] for peer in PEERS if peer in rows})
            for name, rows in complete.items()
        ]
        body = tables.report(comparisons)
        if missing := [f"`{load.name}`" for load in loads if load.name not in complete]:
            body += f"\n\nFailed or not run, and so left out: {', '.join(missing)}."
        if tables.mean_ratio(comparisons):
            written.append(path.with_suffix(".svg"))
            written[-1].write_text(chart.draw(comparisons))
    page = f"{record.setup}\n\n{body}\n"
    path.with_suffix(".md").write_text(page)
    print(page)
    print(f"See {', '.join(map(str, written))}", file=sys.stderr)


def main() -> None:
    arguments = parse_arguments()
    use_threads(arguments.threads)
    if arguments.suite == "gpt2":
        script = Path(__file__).parents[2] / "examples/gpt2/compare.py"
        os.execv(sys.executable, [sys.executable, str(script), f"{arguments.build}/examples/gpt2"])

    loads = select_workloads(arguments.suite, arguments.pattern)
    path = arguments.folder / f"{arguments.suite}.json"
    failures = []
    if arguments.report:
        record = Record.load(path) if path.exists() else sys.exit(f"there are no saved rows in {path}")
    else:
        record = Record(describe_setup(arguments.threads))
        # Rows of another machine, thread count or version cannot be compared with new ones.
        if path.exists() and (saved := Record.load(path)).setup == record.setup:
            record = saved
        is_scaling = arguments.suite == "scaling"
        steps = scaling_steps(arguments, loads) if is_scaling else comparison_steps(arguments, loads, record)
        failures = take_steps(steps, record, path)
    write_report(arguments.suite, loads, record, path)
    sys.exit("\n".join(failures) or None)


if __name__ == "__main__":
    main()
