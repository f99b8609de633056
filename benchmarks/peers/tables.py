"""The Markdown tables of weft against the peers."""

import statistics
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import training
from runs import Row

PEER_NAMES = {
    "numpy": "NumPy",
    "torch": "PyTorch",
    "torch-library": "PyTorch kernel",
    "inductor": "Inductor",
    "xla": "XLA",
}
# It times little but Python's call overhead, which would flatter the mean.
LEFT_OUT = "triad_16"


@dataclass(frozen=True)
class Targets:
    """For the geometric mean of the ratios, and for the least of them."""

    mean: float
    least: float


FORWARD_TARGETS = Targets(mean=2.0, least=0.9)
GRADIENT_TARGETS = Targets(mean=1.5, least=0.8)
TRAINING_TARGET = 3.0


@dataclass
class Comparison:
    name: str
    weft: Row
    peers: dict[str, Row]

    @property
    def fastest(self) -> Row:
        return min(self.peers.values(), key=lambda row: row["seconds"])

    @property
    def ratio(self) -> float:
        return float(self.fastest["seconds"] / self.weft["seconds"])


def mean_ratio(comparisons: Sequence[Comparison]) -> float | None:
    ratios = [each.ratio for each in comparisons if each.name != LEFT_OUT]
    return statistics.geometric_mean(ratios) if ratios else None


def milliseconds(seconds: float) -> str:
    """Three digits at least, and no exponent."""
    exponent = int(f"{seconds * 1e3:.2e}".partition("e")[2])
    return f"{seconds * 1e3:.{max(0, 2 - exponent)}f}"


def table(header: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    """The columns after the first are aligned to the right."""
    lines = [list(header), *map(list, rows)]
    widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
    lines.insert(1, ["-" * widths[0], *("-" * (width - 1) + ":" for width in widths[1:])])
    cells = ([line[0].ljust(widths[0]), *map(str.rjust, line[1:], widths[1:])] for line in lines)
    return "\n".join(f"| {' | '.join(line)} |" for line in cells)


def summary_row(each: Comparison) -> list[str]:
    return [
        f"`{each.name}`",
        milliseconds(each.weft["seconds"]),
        PEER_NAMES[each.fastest["peer"]],
        milliseconds(each.fastest["seconds"]),
        f"{each.ratio:.2f}",
        f"{each.weft['share_of_limit']:.0%} ({each.weft['bound']})",
        milliseconds(each.weft["first_call"]),
        milliseconds(each.peers["xla"]["first_call"]),
    ]


def peers_in(comparisons: Sequence[Comparison]) -> list[str]:
    return [peer for peer in PEER_NAMES if any(peer in each.peers for each in comparisons)]


def detail_row(each: Comparison, peers: Sequence[str]) -> list[str]:
    times = [milliseconds(each.peers[peer]["seconds"]) if peer in each.peers else "" for peer in peers]
    return [f"`{each.name}`", *times, str(each.weft["kernels"]), f"{each.weft['temporary_bytes']:,}"]


def verdicts(comparisons: Sequence[Comparison], targets: Targets) -> str:
    def line(what: str, names: list[str]) -> str:
        return f"- {what}: {', '.join(f'`{name}`' for name in names) or 'none'}."

    lines = []
    if mean := mean_ratio(comparisons):
        count = sum(each.name != LEFT_OUT for each in comparisons)
        without = f", without `{LEFT_OUT}`" if count < len(comparisons) else ""
        lines.append(f"- Geometric mean of {count} ratios{without}: **{mean:.2f}**. The target is {targets.mean}.")
    late = [each.name for each in comparisons if each.weft["first_call"] > each.peers["xla"]["first_call"]]
    slow = [each.name for each in comparisons if each.ratio < targets.least]
    lines.append(line(f"Ratios under {targets.least}", slow))
    lines.append(line("First calls slower than XLA's", late))
    return "\n".join(lines)


def report(comparisons: Sequence[Comparison], targets: Targets) -> str:
    peers = peers_in(comparisons)
    summary = ["workload", "weft", "fastest peer", "its time", "ratio", "share of limit", "first call", "XLA's"]
    detail = ["workload", *(PEER_NAMES[peer] for peer in peers), "weft's kernels", "temporary bytes"]
    parts = [
        "Times are medians in ms. The ratio is the fastest peer's time over weft's.",
        table(summary, map(summary_row, comparisons)),
        verdicts(comparisons, targets),
        table(detail, (detail_row(each, peers) for each in comparisons)),
    ]
    return "\n\n".join(parts)


def training_report(step: Comparison) -> str:
    header = ["workload", "weft", "PyTorch", "with fused Adam", "ratio", "first call"]
    times = [milliseconds(row["seconds"]) for row in (step.weft, step.peers["torch"], step.peers["torch-library"])]
    cells = [f"`{step.name}`", *times, f"{step.ratio:.2f}", milliseconds(step.weft["first_call"])]
    caption = (
        f"The step of `examples/train`, in ms: forward, backward and Adam, on a batch of {training.BATCH}. It counts "
        f"in no mean. The target is {TRAINING_TARGET} times the faster PyTorch."
    )
    return f"{caption}\n\n{table(header, [cells])}"
