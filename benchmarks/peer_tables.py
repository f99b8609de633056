"""The Markdown tables of weft against the peers."""

import statistics
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import training
from report import Target, at_least, each_within, milliseconds, table
from worker import Row

PEER_NAMES = {
    "numpy": "NumPy",
    "torch": "PyTorch",
    "torch-library": "PyTorch kernel",
    "inductor": "Inductor",
    "xla": "XLA",
}
# It times little but Python's call overhead, which would flatter the mean.
LEFT_OUT = "triad_16"


# For the geometric mean of the ratios, and for the least of them.
FORWARD_TARGETS = (2.8, 0.95)
VARIANT_TARGETS = (2.4, 0.95)
GRADIENT_TARGETS = (1.5, 0.8)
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


def report(comparisons: Sequence[Comparison], mean_target: float, least_target: float) -> Iterator[str | Target]:
    peers = peers_in(comparisons)
    summary = ["workload", "weft", "fastest peer", "its time", "ratio", "share of limit", "first call", "XLA's"]
    detail = ["workload", *(PEER_NAMES[peer] for peer in peers), "weft's kernels", "temporary bytes"]
    yield "Times are medians in ms. The ratio is the fastest peer's time over weft's."
    yield table(summary, map(summary_row, comparisons))
    yield table(detail, (detail_row(each, peers) for each in comparisons))
    ratios = {each.name: each.ratio for each in comparisons}
    yield from each_within("speed over the fastest peer, each workload", ratios, least_target)
    if mean := mean_ratio(comparisons):
        without = f", without `{LEFT_OUT}`" if LEFT_OUT in ratios else ""
        yield at_least(f"the same, geometric mean of {len(ratios.keys() - {LEFT_OUT})}{without}", mean, mean_target)
    first_calls = {each.name: each.weft["first_call"] / each.peers["xla"]["first_call"] for each in comparisons}
    yield from each_within("first call's time over XLA's, each workload", first_calls, 1, is_upper=True)


def training_report(step: Comparison) -> Iterator[str | Target]:
    header = ["workload", "weft", "PyTorch", "with fused Adam", "ratio", "first call"]
    times = [milliseconds(row["seconds"]) for row in (step.weft, step.peers["torch"], step.peers["torch-library"])]
    yield (
        f"The step of `examples/train`, in ms: forward, backward and Adam, on a batch of {training.BATCH}. It counts "
        "in no mean."
    )
    yield table(header, [[f"`{step.name}`", *times, f"{step.ratio:.2f}", milliseconds(step.weft["first_call"])]])
    yield at_least("the training step's speed over the faster PyTorch", step.ratio, TRAINING_TARGET)
