"""The Markdown tables of every report, and the targets with their verdicts."""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path


@dataclass
class Target:
    """One that `is_required` does not depend on a time, and fails `./dev bench --check` if it is missed."""

    what: str
    goal: str
    measured: str
    is_met: bool
    is_required: bool = False


def each_within(what: str, ratios: Mapping[str, float], limit: float, is_upper: bool = False) -> Iterator[Target]:
    """A limit on each ratio, if there are any. It names those that miss, worst first, or else the nearest."""
    if ranked := sorted(ratios, key=ratios.__getitem__, reverse=is_upper):
        misses = [name for name in ranked if (ratios[name] > limit if is_upper else ratios[name] < limit)]
        worst = ", ".join(f"`{name}` {ratios[name]:.2f}" for name in misses[:5] or ranked[:1])
        rest = f", and {len(misses) - 5} more" if len(misses) > 5 else ""
        side, end = ("less", "highest") if is_upper else ("more", "lowest")
        yield Target(what, f"{limit} or {side}", f"{end}: {worst}{rest}", not misses)


def at_least(what: str, ratio: float, limit: float) -> Target:
    return Target(what, f"{limit} or more", f"{ratio:.2f}", ratio >= limit)


def milliseconds(seconds: float | None) -> str:
    """Three digits at least, and no exponent."""
    if seconds is None:
        return ""
    exponent = int(f"{seconds * 1e3:.2e}".partition("e")[2])
    return f"{seconds * 1e3:.{max(0, 2 - exponent)}f}"


def table(header: Sequence[str], rows: Iterable[Sequence[str]], is_numeric: bool = True) -> str:
    """Numbers, in the columns after the first, are aligned to the right."""
    lines = [list(header), *map(list, rows)]
    widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
    align, end = (str.rjust, ":") if is_numeric else (str.ljust, "-")
    lines.insert(1, ["-" * widths[0], *("-" * (width - 1) + end for width in widths[1:])])
    cells = ([line[0].ljust(widths[0]), *map(align, line[1:], widths[1:])] for line in lines)
    return "\n".join(f"| {' | '.join(line)} |" for line in cells)


def page(parts: Sequence[str | Target]) -> str:
    """The paragraphs and tables in order, and then one table of all the targets."""
    texts = [part for part in parts if isinstance(part, str)]
    if targets := [part for part in parts if isinstance(part, Target)]:
        rows = ([each.what, each.goal, each.measured, "met" if each.is_met else "**missed**"] for each in targets)
        texts.append(table(["what", "target", "measured", "verdict"], rows, is_numeric=False))
    return "\n\n".join(texts) + "\n"


def cpu_name() -> str:
    match = re.search(r"^model name\s*: (.*)$", Path("/proc/cpuinfo").read_text(), re.MULTILINE)
    return match[1] if match else "An unnamed CPU"
