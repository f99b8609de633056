"""Prints the tests that a change touches, with "|" between them. `./dev check` runs it, in the project's root.

Usage: choose_tests.py BUILD FILE...
BUILD must be built, or CTest does not tell the tests' commands.
"""

import functools
import json
import re
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

from unity_groups import with_headers

ROOT = Path.cwd()
# These read the whole tree, and take a moment.
ALWAYS = {"docs_test", "layers_test"}
OWN_FILE = "--source-file=*"
LIBRARY = re.compile(
    r"(include|core|graph|runtime|frontend|linalg|fft|mpi|codegen|jit|cmake)/(?!.*\.md$)|(.*/)?CMakeLists\.txt$|.*\.cmake$"
)


@dataclass
class Test:
    name: str
    labels: list[str]  # From tests/slow_tests.cmake: "slow", and the paths that it is run for.
    paths: list[Path]  # The programs, scripts and other files in its command.


def output_of(*command: str | Path) -> str:
    return subprocess.run(command, stdout=subprocess.PIPE, text=True, check=True).stdout


def read_tests(build: Path) -> list[Test]:
    tests = []
    for test in json.loads(output_of("ctest", "--test-dir", build, "--show-only=json-v1"))["tests"]:
        properties = {entry["name"]: entry["value"] for entry in test.get("properties", [])}
        words = [word.removeprefix("-Dsource=") for word in test.get("command", [])]
        paths = [Path(word) for word in words if word.startswith((f"{ROOT}/", f"{build}/"))]
        # A test that shares its program is made from its own file alone.
        own = [ROOT / word.removeprefix(OWN_FILE) for word in words if word.startswith(OWN_FILE)]
        tests.append(Test(test["name"], properties.get("LABELS", []), own or paths))
    return tests


@functools.cache
def sources_of(path: Path, build: Path) -> set[Path]:
    """What a program of the build is made from, or else the file itself. Both with their headers."""
    if not path.is_relative_to(build):
        return set(headers_of(path)) if path.suffix == ".cpp" else {path}
    listed = subprocess.run(
        ["ninja", "-C", build, "-t", "inputs", path.relative_to(build)], capture_output=True, text=True, check=False
    )
    inputs = [build / line for line in listed.stdout.replace("'", "").splitlines()]
    units = [file for file in inputs if file.suffix in (".c", ".cpp", ".cxx")]
    return {*inputs, *(header for unit in units for header in headers_of(unit))}


@functools.cache
def headers_of(unit: Path) -> list[Path]:
    return with_headers(unit, ROOT)


def touched_by_library(file: str, tests: list[Test]) -> set[str]:
    """Every test runs the libraries, so this takes the quick ones, and the slow ones that are about that file."""
    return {test.name for test in tests if "slow" not in test.labels or file.startswith(tuple(test.labels))}


def touched_by_other(file: Path, tests: list[Test], build: Path) -> set[str]:
    sources = {test.name: {source for path in test.paths for source in sources_of(path, build)} for test in tests}
    users = {name for name in sources if file in sources[name]}
    # The build does not know who reads data, or imports a script. It is taken to be the tests in the nearest folder.
    for folder in file.parents:
        if users or len(folder.parts) < len(ROOT.parts) + 2:
            break
        users = {name for name in sources if any(s.parent == folder and s.suffix != ".hpp" for s in sources[name])}
    return users


def main() -> None:
    build = Path(sys.argv[1])
    tests = read_tests(build)
    chosen = set(ALWAYS)
    for file in sys.argv[2:]:
        if LIBRARY.match(file):
            chosen |= touched_by_library(file, tests)
        elif file.startswith(("tests/", "examples/", "benchmarks/")):
            chosen |= touched_by_other(ROOT / file, tests, build)
    print("|".join(sorted(chosen)))


if __name__ == "__main__":
    main()
