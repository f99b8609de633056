"""Runs clang-tidy on the files that have not passed it as they are now. `./dev lint` runs it, in the project's root.

Most of clang-tidy's time goes into templates that every file instantiates again, so many files are joined and checked
as one. If that finds anything, each is checked alone, and only that verdict counts.
"""

import argparse
import hashlib
import json
import re
import shlex
import subprocess
import sys
import tempfile
from collections import defaultdict
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

from unity_groups import group, with_headers

ROOT = Path.cwd()
TIDY = ["clang-tidy-22", "--quiet", f"--config-file={ROOT / '.clang-tidy'}"]
MOST_FILES = 32
# Changing a macro makes readability-duplicate-include forget the includes so far.
BETWEEN_FILES = "\n#define WEFT_NEXT_FILE\n#undef WEFT_NEXT_FILE\n"

Flags = tuple[str, ...]


def read_flags(build: Path) -> dict[Path, list[Flags]]:
    """For each file, the flags of each of its compilations."""
    flags: dict[Path, list[Flags]] = defaultdict(list)
    for entry in json.loads((build / "compile_commands.json").read_text()):
        words = shlex.split(entry["command"])
        flags[Path(entry["file"])].append(tuple(words[1 : words.index("-o")]))
    return flags


def choose_units(files: list[Path], compiled: list[Path]) -> list[Path]:
    """The .cpp files, and for each header that none of them includes, the file that includes it most directly."""
    # Those in compile_errors are meant not to compile. The C example includes a header that only a build writes.
    units = [file for file in files if file.suffix == ".cpp" and file.parent.name != "compile_errors"]
    reached = {header for unit in units for header in with_headers(unit, ROOT)}
    for header in files:
        if header.suffix != ".hpp" or header in reached:
            continue
        # Tests come last, since they take the public headers precompiled, and clang-tidy passes over those.
        includers = [
            (file.is_relative_to(ROOT / "tests"), headers.index(header), file)
            for file in compiled
            if header in (headers := with_headers(file, ROOT))
        ]
        if includers:
            units.append(min(includers)[-1])
            reached.update(with_headers(units[-1], ROOT))
    return units


@dataclass
class Checker:
    build: Path
    passed: Path
    versions: str
    flags: dict[Path, list[Flags]]

    def mark_of(self, unit: Path) -> Path:
        """The file that exists if this text has passed, with these headers, flags and checks, in any clone."""
        flags = str(self.flags[unit]).replace(str(self.build), "").replace(str(ROOT), "")
        digest = hashlib.sha256(f"{self.versions}{flags}{unit.relative_to(ROOT)}".encode())
        for file in [ROOT / ".clang-tidy", Path(__file__), *with_headers(unit, ROOT)]:
            digest.update(file.read_bytes())
        return self.passed / digest.hexdigest()

    def precompile_headers(self, units: list[Path], jobs: int) -> None:
        words = {word for unit in units for flags in self.flags[unit] for word in flags}
        headers = [Path(word).relative_to(self.build) for word in words if word.endswith(".pch")]
        if headers:
            subprocess.run(["ninja", "--quiet", "-C", str(self.build), f"-j{jobs}", *map(str, headers)], check=True)

    def batches_of(self, units: list[Path]) -> list[list[Path]]:
        alike: dict[object, list[Path]] = defaultdict(list)
        for unit in units:
            # An example includes its neighbours by bare name, so it is joined only with those.
            folder = unit.parent if unit.is_relative_to(ROOT / "examples") else None
            alike[(self.flags[unit][0], folder) if len(self.flags[unit]) == 1 else unit].append(unit)
        batches = [batch for files in alike.values() for batch in group(files, ROOT, MOST_FILES)]
        return sorted(batches, key=len, reverse=True)

    def passes_alone(self, unit: Path) -> bool:
        result = run_tidy(["-p", str(self.build), str(unit)])
        print(re.sub(r"(?m)^\d+ warnings? generated\.\n", "", result.stdout), end="", flush=True)
        return result.returncode == 0

    def pass_together(self, units: list[Path]) -> bool:
        # Pasted and not included, since some checks look at the main file alone.
        with tempfile.NamedTemporaryFile("w", suffix=".cpp", dir=self.build, encoding="utf-8") as joined:
            joined.write(BETWEEN_FILES.join(unit.read_text(encoding="utf-8") for unit in units))
            joined.flush()
            return run_tidy([joined.name, "--", *self.flags[units[0]][0], f"-iquote{units[0].parent}"]).returncode == 0

    def check(self, units: list[Path]) -> bool:
        marks = [self.mark_of(unit) for unit in units]
        if len(units) > 1 and self.pass_together(units):
            verdicts = [True] * len(units)
        else:
            verdicts = [self.passes_alone(unit) for unit in units]
            if len(units) > 1 and all(verdicts):
                print(f"tidy: these pass alone but not joined, which only costs time: {' '.join(map(str, units))}")
        for unit, mark, has_passed in zip(units, marks, verdicts, strict=True):
            # A file that was edited meanwhile may have been read in either state.
            if has_passed and mark == self.mark_of(unit):
                mark.touch()
        return all(verdicts)


def run_tidy(arguments: Sequence[str]) -> subprocess.CompletedProcess[str]:
    return subprocess.run([*TIDY, *arguments], stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True, check=False)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--build", type=Path, required=True, help="a build folder that is configured for Clang")
    parser.add_argument("--passed", type=Path, required=True, help="the folder that remembers what has passed")
    parser.add_argument("--versions", required=True, help="any text that changes with the system's headers")
    parser.add_argument("--jobs", type=int, default=1)
    parser.add_argument("files", type=Path, nargs="+")
    arguments = parser.parse_args()

    arguments.passed.mkdir(parents=True, exist_ok=True)
    checker = Checker(arguments.build, arguments.passed, arguments.versions, read_flags(arguments.build))
    compiled = [file for file in checker.flags if file.suffix == ".cpp" and not file.is_relative_to(arguments.build)]
    chosen = choose_units([ROOT / file for file in arguments.files], compiled)
    units = [unit for unit in chosen if not checker.mark_of(unit).exists()]
    print(f"tidy: checking {len(units)} files; {len(chosen) - len(units)} more have passed as they are", flush=True)

    checker.precompile_headers(units, arguments.jobs)
    with ThreadPoolExecutor(arguments.jobs) as pool:
        verdicts = list(pool.map(checker.check, checker.batches_of(units)))
    return 0 if all(verdicts) else 1


if __name__ == "__main__":
    sys.exit(main())
