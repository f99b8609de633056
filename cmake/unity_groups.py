"""Sorts C++ files into groups that can each be compiled as one file. unity.cmake runs it.

Usage: unity_groups.py ROOT MOST_FILES FILE...
Prints a line for each group, with "|" between its files.

Joined files see each other's anonymous namespaces, so a private name could collide with another file's, or quietly
become a better overload. Two files therefore never share a group if one has a private name that the other declares too,
itself or in a header of the project. Declarations are found by their place: clang-format puts them in the first column.
"""

import functools
import os
import re
import sys
from dataclasses import dataclass
from pathlib import Path

INCLUDE = re.compile(r'^#include (?:"(.+)"|<(weft/.+)>)', re.MULTILINE)
PRIVATE_PART = re.compile(
    r"^namespace \{$.*?^\}  // namespace$|^(?:static |using |#define |int main\()[^\n]*", re.MULTILINE | re.DOTALL
)
IMPORT = re.compile(r"^using ([\w:]+::)(\w+);", re.MULTILINE)
TEMPLATE_HEAD = re.compile(r"^template <.*?> (?=\w)|\[\[.*?\]\] |alignas\(\w+\) ", re.MULTILINE)
DECLARATION = re.compile(
    r"""^(?: (?:struct|class|union|enum\ class|enum|concept|\#define)\ (\w+)
           | (?!namespace|template|static_assert|using\ namespace|[A-Z_]+\() (?=\w)
             (?:[^\n(={;]*?[ *&])?? (\w+) (?:\(|\ =|\{|\[|;) )""",
    re.MULTILINE | re.VERBOSE,
)
# What these do to the files that follow cannot be told from names.
LEAKS = re.compile(r"^using namespace (?!std::\w*literals)|^#pragma (?!GCC unroll)", re.MULTILINE)


def declared_in(text: str) -> set[str]:
    return {kind or other for kind, other in DECLARATION.findall(TEMPLATE_HEAD.sub("", text))}


@functools.cache
def scan(file: Path, root: Path) -> tuple[set[str], list[Path]]:
    """The names that a file declares, and the project's headers that it includes."""
    text = file.read_text(encoding="utf-8")
    names = [quoted or angled for quoted, angled in INCLUDE.findall(text)]
    places = [folder / name for name in names for folder in (root, root / "include", file.parent)]
    return declared_in(text), [Path(os.path.normpath(place)) for place in places if place.is_file()]


def with_headers(file: Path, root: Path) -> list[Path]:
    """The file, then each of the project's headers that it reaches, the nearest first."""
    files = [file]
    for reached in files:
        files += [header for header in scan(reached, root)[1] if header not in files]
    return files


@dataclass
class Source:
    path: Path
    private: set[str]
    visible: dict[str, set[Path]]  # The files that declare each name.
    imports: dict[str, str]  # For `using graph::Node;`, "Node" to "graph::".
    stands_alone: bool

    def disturbs(self, other: "Source") -> bool:
        return (
            self.stands_alone
            or not self.private.isdisjoint(other.visible.keys() | other.imports.keys())
            or any(other.imports.get(name, origin) != origin for name, origin in self.imports.items())
            or any(other.visible.get(name, set()) - self.visible.get(name, set()) for name in self.imports)
        )


def read_source(path: Path, root: Path) -> Source:
    text = path.read_text(encoding="utf-8")
    imports = {name: origin for origin, name in IMPORT.findall(text)}
    private = declared_in("\n".join(PRIVATE_PART.findall(text)))
    visible: dict[str, set[Path]] = {}
    for file in with_headers(path, root):
        for name in scan(file, root)[0]:
            visible.setdefault(name, set()).add(file)
    return Source(path, private, visible, imports, LEAKS.search(text) is not None)


def group(paths: list[Path], root: Path, most_files: int) -> list[list[Path]]:
    """Neighbours in a folder stay together where they can, since they instantiate the same templates."""
    groups: list[list[Source]] = []
    for source in (read_source(path, root) for path in sorted(paths)):
        for members in groups:
            if len(members) < most_files and not any(source.disturbs(old) or old.disturbs(source) for old in members):
                members.append(source)
                break
        else:
            groups.append([source])
    return [[member.path for member in members] for members in groups]


def main() -> None:
    root, most_files, *files = sys.argv[1:]
    for members in group([Path(file) for file in files], Path(root), int(most_files)):
        print("|".join(map(str, members)))


if __name__ == "__main__":
    main()
