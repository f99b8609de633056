"""What a run of the benchmarks gives, and the rows of the tables that are made from it."""

import statistics
from collections.abc import Sequence
from dataclasses import dataclass, field


@dataclass
class Result:
    """The repetitions of one benchmark, and the highest value that each counter had in them."""

    times: list[float] = field(default_factory=list)
    profiled_times: list[float] = field(default_factory=list)  # The profiler's median, in each repetition.
    counters: dict[str, float] = field(default_factory=dict)

    @property
    def seconds(self) -> float:
        return statistics.median(self.times)


Results = dict[str, Result]
Row = Sequence[str]


def workload_names(results: Results) -> list[str]:
    return list(dict.fromkeys(name.partition("/")[0] for name in results if "/" in name))


def milliseconds(result: Result | None) -> str:
    return f"{result.seconds * 1e3:#.3g}".rstrip(".") if result else ""


def target(what: str, goal: str, measured: str, is_met: bool) -> Row:
    return [what, goal, measured, "met" if is_met else "**missed**"]


def print_table(header: Row, rows: Sequence[Row], numeric: bool) -> None:
    """With `numeric`, the columns after the first are aligned to the right."""
    if not rows:
        return
    widths = [max(map(len, column)) for column in zip(header, *rows, strict=True)]
    rule = [("-" * (width - 1) + ":") if numeric and i else "-" * width for i, width in enumerate(widths)]
    print()
    for row in [header, rule, *rows]:
        cells = [cell.rjust(widths[i]) if numeric and i else cell.ljust(widths[i]) for i, cell in enumerate(row)]
        print(f"| {' | '.join(cells)} |")
