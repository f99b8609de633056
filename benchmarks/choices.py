"""How near the compiler's pick comes to the best of its other plans. choices/main.cpp times them."""

import json
import statistics
import subprocess

from report import Target, each_within
from section import Parts, Run

PIPELINES = 200


def section(run: Run) -> Parts:
    if not run.chooses("choices"):
        return
    command = [str(run.folder / "weft-choices"), "4000", str(3 if run.is_check else PIPELINES)]
    rows = [json.loads(line) for line in subprocess.check_output(command, text=True).splitlines()]
    ratios = {f"seed {row['seed']}": row["pick_over_best"] for row in rows}
    mean = statistics.geometric_mean(ratios.values())
    rules = statistics.geometric_mean(row["rules_over_best"] for row in rows)
    what = f"the pick's time over the best plan's, {len(rows)} pipelines"
    yield Target(f"{what}, geometric mean", "1.1 or less", f"{mean:.2f}; by the rules alone {rules:.2f}", mean <= 1.1)
    yield from each_within(f"{what}, each", ratios, 1.5, is_upper=True)
