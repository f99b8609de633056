"""What each section of `./dev bench` is given, and what it gives."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

from report import Target
from worker import WeftWorker

Parts = Iterator[str | Target]  # Of the report.


@dataclass
class Run:
    """With `is_check` there is one repetition, whose times are not reported."""

    folder: Path  # The benchmarks' build folder.
    weft: WeftWorker
    pattern: re.Pattern[str]
    repetitions: int
    is_check: bool
    has_peers: bool = False  # Whether this Python has Numba, JAX and PyTorch.
    chosen: list[str] = field(default_factory=list)

    def chooses(self, name: str) -> bool:
        """Whether the user asked for that benchmark, which then counts as run."""
        if is_chosen := bool(self.pattern.search(name)):
            self.chosen.append(name)
        return is_chosen

    def tool(self, name: str) -> str:
        """A path from the build: CMakeLists.txt has the names."""
        return dict(line.split("=", 1) for line in (self.folder / "toolchain.txt").read_text().splitlines())[name]
