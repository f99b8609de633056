"""The command line of the benchmarks that are a list of named jobs."""

import argparse
import os
import re
import sys
from collections.abc import Callable, Collection, Iterator
from pathlib import Path

from report import Target, cpu_name, page
from worker import RunError

# From the jobs' names, the folder of the programs and the number of rounds.
Report = Callable[[list[str], Path, int], Iterator[str | Target]]


def run_jobs(flag: str, description: str | None, jobs: Collection[str], report: Report) -> None:
    parser = argparse.ArgumentParser(prog=f"./dev bench --peers {flag}", description=description)
    parser.add_argument("build", type=Path, help=argparse.SUPPRESS)
    parser.add_argument("pattern", nargs="?", default=".", help=f"a regular expression over {', '.join(jobs)}")
    parser.add_argument(flag, action="store_true", help=argparse.SUPPRESS)
    parser.add_argument("--rounds", type=int, default=5, help="how many turns each side takes")
    arguments = parser.parse_intermixed_args()
    names = [name for name in jobs if re.search(arguments.pattern, name)]
    if not names or arguments.rounds < 1:
        parser.error("there must be a job that matches, and a round")
    threads = os.environ.setdefault("WEFT_NUM_THREADS", str(len(os.sched_getaffinity(0))))
    try:
        parts = list(report(names, arguments.build.resolve(), arguments.rounds))
    except RunError as error:
        sys.exit(str(error))
    print(page([f"{cpu_name()}, {threads} threads. Times are medians, in ms.", *parts]), end="")
