"""Times the compiler on a file of fifty distinct expressions, in weft and in Eigen."""

import random
import statistics
import subprocess
import time
from pathlib import Path

EXPRESSION_COUNT = 50
FLAGS = ["-std=c++20", "-O2", "-DNDEBUG"]

# The two files differ in these lines alone.
PREAMBLES = {
    "weft": "#include <weft/weft.hpp>\nusing Array = weft::Tensor<float>;\n",
    "eigen": "#include <Eigen/Core>\nusing Array = Eigen::ArrayXf;\n",
}


def random_form(rng: random.Random, operations: int) -> str:
    """An expression with that many operations, and `{}` for each array."""
    if operations == 0:
        return "{}"
    kind = rng.choices(["binary", "scalar", "function"], weights=[3, 1, 1])[0]
    if kind == "function":
        return f"{rng.choice(['abs', 'exp', 'log', 'sqrt', 'tanh'])}({random_form(rng, operations - 1)})"
    if kind == "scalar":
        return f"(1.5f {rng.choice('+-*')} {random_form(rng, operations - 1)})"
    left = rng.randrange(operations)
    return f"({random_form(rng, left)} {rng.choice('+-*/')} {random_form(rng, operations - 1 - left)})"


def functions() -> str:
    """A function for each expression. They have three to seven operations, and no two have the same C++ type."""
    rng = random.Random(0)
    forms: list[str] = []
    while len(forms) < EXPRESSION_COUNT:
        form = random_form(rng, 3 + len(forms) % 5)
        if form not in forms:
            forms.append(form)
    parameters = "Array& out, const Array& a, const Array& b, const Array& c"
    return "".join(f"void f{i}({parameters}) {{ out = {form.format(*'abc' * 3)}; }}\n" for i, form in enumerate(forms))


def measure(folder: Path, repetitions: int) -> dict[str, float]:
    """The median seconds for each library, taking turns. `folder` is the benchmarks' build folder."""
    compiler, *includes = (folder / "toolchain.txt").read_text().splitlines()
    times: dict[str, list[float]] = {library: [] for library in PREAMBLES}
    for _ in range(repetitions):
        for library, preamble in PREAMBLES.items():
            source = folder / f"fifty_{library}.cpp"
            source.write_text(preamble + functions())
            command = [compiler, *FLAGS, *(f"-I{path}" for path in includes), "-c", source.name]
            start = time.perf_counter()
            subprocess.run(command, cwd=folder, check=True)
            times[library].append(time.perf_counter() - start)
    return {library: statistics.median(seconds) for library, seconds in times.items()}
