"""An SVG of each workload's ratio, as a bar from 1 on a logarithmic axis."""

import math
from collections.abc import Sequence

from peer_tables import LEFT_OUT, PEER_NAMES, Comparison, mean_ratio, peers_in

WIDTH, LEFT, RIGHT, TOP, ROW_HEIGHT = 860, 240, 150, 76, 21
WIN, LOSS, INK, FAINT, GRID = "#2b6cb0", "#c05621", "#1a202c", "#606b7b", "#e2e8f0"


def text(x: float, y: float, words: str, anchor: str = "start", fill: str = INK, size: int = 13) -> str:
    return f'<text x="{x:.1f}" y="{y}" text-anchor="{anchor}" fill="{fill}" font-size="{size}">{words}</text>'


def draw(comparisons: Sequence[Comparison]) -> str:
    """Needs a workload that counts in the mean."""
    shown = sorted((each for each in comparisons if each.name != LEFT_OUT), key=lambda each: -each.ratio)
    lowest = min(0, math.floor(math.log2(shown[-1].ratio)))
    highest = max(1, math.ceil(math.log2(shown[0].ratio)))
    bottom = TOP + ROW_HEIGHT * len(shown)
    *others, last = (PEER_NAMES[peer] for peer in peers_in(shown) if peer != "torch-library")

    def x_of(ratio: float) -> float:
        return LEFT + (WIDTH - LEFT - RIGHT) * (math.log2(ratio) - lowest) / (highest - lowest)

    parts = [
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{WIDTH}" height="{bottom + 16}" '
        f'viewBox="0 0 {WIDTH} {bottom + 16}" font-family="sans-serif">',
        f'<rect width="{WIDTH}" height="{bottom + 16}" fill="white"/>',
        text(16, 26, f"weft's speed over the fastest of {', '.join(others)} and {last}", size=17),
        text(16, 46, f"Geometric mean of {len(shown)} workloads: {mean_ratio(shown):.2f}", fill=FAINT),
    ]
    for ratio in (2.0**power for power in range(lowest, highest + 1)):
        x, colour = x_of(ratio), INK if ratio == 1 else GRID
        parts.append(f'<line x1="{x:.1f}" x2="{x:.1f}" y1="{TOP - 2}" y2="{bottom}" stroke="{colour}"/>')
        parts.append(text(x, TOP - 8, f"{ratio:.3g}&#215;", "middle", FAINT))
    for index, each in enumerate(shown):
        y = TOP + ROW_HEIGHT * index
        start, end = sorted([x_of(1), x_of(each.ratio)])
        colour = WIN if each.ratio >= 1 else LOSS
        parts.append(f'<rect x="{start:.1f}" y="{y + 3}" width="{end - start:.1f}" height="15" fill="{colour}"/>')
        parts.append(text(LEFT - 10, y + 15, each.name, "end"))
        parts.append(text(end + 6, y + 15, f"{each.ratio:.2f}"))
        parts.append(text(WIDTH - 10, y + 15, PEER_NAMES[each.fastest["peer"]], "end", FAINT, 12))
    return "\n".join([*parts, "</svg>\n"])
