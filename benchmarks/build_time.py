"""Times the compiler on a file of fifty distinct expressions, in weft and in Eigen."""

import random
import subprocess
import sys

from report import Target
from section import Parts, Run
from timer import medians, seconds_of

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


def section(run: Run) -> Parts:
    def build(library: str) -> float:
        source = run.folder / f"fifty_{library}.cpp"
        source.write_text(PREAMBLES[library] + functions())
        includes = [f"-I{path}" for path in run.tool("includes").split(";") if path]
        command = [run.tool("compiler"), *FLAGS, *includes, "-c", source.name]
        return seconds_of(lambda: subprocess.run(command, cwd=run.folder, check=True))

    if not run.is_check and run.chooses("build_time"):
        print("Timing the compiler on fifty expressions...", file=sys.stderr)
        ours, eigen = medians(PREAMBLES, build, min(run.repetitions, 3)).values()
        measured = f"{ours:.1f} s against {eigen:.1f} s ({ours / eigen:.2f})"
        yield Target(
            "building a file of fifty expressions", "half of Eigen's time or less", measured, ours <= eigen / 2
        )
