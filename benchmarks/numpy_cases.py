"""What is compared with NumPy: each operation of workloads/operations.cpp, its operands and NumPy's spelling."""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from typing import Any, Literal

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

Array = NDArray[Any]
Function = Callable[..., Any]

FLOATS = ("float32", "float64")
BATCH = 10  # The extent of the small matrices in a batch, and of other short axes.


@dataclass(frozen=True)
class Operand:
    """A recipe for an array. `limit` bounds the kind "index"."""

    kind: str
    shape: tuple[int, ...]
    dtype: str = "float32"
    limit: int = 0


@dataclass
class Case:
    """`agreement` says how the results compare: each element to a few roundings, as long sums, or as two samples."""

    operation: str
    numpy: Function
    operands: list[Operand]
    variant: str = ""
    agreement: Literal["elements", "sums", "distribution"] = "elements"

    @property
    def name(self) -> str:
        return f"numpy/{self.operation}/{self.variant or self.operands[0].dtype}"


def make_array(operand: Operand, seed: int) -> Array:
    rng, shape = np.random.default_rng(seed), operand.shape
    scale = 1000 if np.dtype(operand.dtype).kind in "iu" else 1
    kinds: dict[str, Function] = {
        "normal": lambda: scale * rng.normal(size=shape),
        "unit": lambda: rng.uniform(0.01, 0.99, shape),
        "above_one": lambda: rng.uniform(1, 10, shape),
        "near_one": lambda: rng.uniform(0.999, 1.001, shape),
        "ascending": lambda: np.sort(rng.normal(size=shape)),
        "index": lambda: rng.integers(0, operand.limit, shape),
        "half": lambda: rng.permutation(math.prod(shape)).reshape(shape) % 2,
        "zeros": lambda: np.zeros(shape),
        "ones": lambda: np.ones(shape),
        "limit": lambda: np.full(shape, operand.limit),
    }
    values: Array = kinds[operand.kind]()
    if operand.dtype.startswith("complex"):
        values = values + 1j * kinds[operand.kind]()
    return np.asarray(values, dtype=operand.dtype)


def index(shape: tuple[int, ...], limit: int, dtype: str = "int64") -> Operand:
    return Operand("index", shape, dtype, limit)


def mask(shape: tuple[int, ...]) -> Operand:
    """True at a random half of the places."""
    return Operand("half", shape, "bool")


# Each row has the dtypes, the kind of each operand, and the functions.
ELEMENTWISE = [
    (FLOATS, ["normal"], "abs asinh atan ceil cos cosh cube erf exp expm1 floor isfinite isinf isnan negative"),
    (FLOATS, ["normal"], "clip positive reciprocal round sigmoid sign signbit sin sinh square tan tanh trunc"),
    (FLOATS, ["unit"], "acos asin atanh log log10 log1p log2 rsqrt sqrt"),
    (FLOATS, ["above_one"], "acosh"),
    (FLOATS, ["normal"] * 2, "add atan2 copysign divide equal floor_divide greater greater_equal hypot less"),
    (FLOATS, ["normal"] * 2, "less_equal logaddexp maximum minimum multiply nextafter not_equal remainder subtract"),
    (FLOATS, ["unit", "normal"], "pow"),
    (FLOATS, ["normal"] * 3, "fma"),
    (["bool"], ["half"], "logical_not"),
    (["bool"], ["half"] * 2, "logical_and logical_or logical_xor"),
    (["int32"], ["normal"], "abs bitwise_invert sign"),
    (["int32"], ["normal"] * 2, "bitwise_and bitwise_or bitwise_xor"),
    (["int32"], ["normal", "above_one"], "bitwise_left_shift bitwise_right_shift pow"),
    (["int32", "int64"], ["normal", "above_one"], "add divide floor_divide less maximum multiply remainder"),
    (["uint8"], ["above_one"] * 2, "add maximum multiply"),
    (["float16"], ["unit"], "exp sqrt tanh"),
    (["float16"], ["normal"] * 2, "add less multiply"),
    (["complex64", "complex128"], ["normal"], "abs conj exp imag log real sin sqrt"),
    (["complex64", "complex128"], ["normal"] * 2, "add divide multiply"),
]

# Where NumPy has no function of weft's name, or returns a view and so does no work.
SPELLINGS: dict[str, Function] = {
    "clip": lambda a: np.clip(a, -1, 1),
    "cube": lambda a: a**3,
    "erf": lambda a: np.fromiter(map(math.erf, a.tolist()), a.dtype),
    "fma": lambda a, b, c: a * b + c,
    "imag": lambda a: a.imag.copy(),
    "real": lambda a: a.real.copy(),
    "rsqrt": lambda a: 1 / np.sqrt(a),
    "sigmoid": lambda a: 1 / (1 + np.exp(-a)),
    "logsumexp": lambda a, axis=None: (top := a.max(axis)) + np.log(np.exp(a - expanded(top, axis)).sum(axis)),
    "norm": np.linalg.norm,
    "softmax": lambda a, axis: (e := np.exp(a - a.max(axis, keepdims=True))) / e.sum(axis, keepdims=True),
    "stddev": np.std,
    "cumulative_sum": np.cumsum,
    "cumulative_prod": np.cumprod,
    "sort": partial(np.sort, kind="stable"),
    "argsort": partial(np.argsort, kind="stable"),
}


def expanded(reduced: Array, axis: int | None) -> Array:
    return reduced if axis is None else np.expand_dims(reduced, axis)


def spelling(name: str) -> Function:
    return SPELLINGS.get(name) or getattr(np, name)


def elementwise(side: int) -> Iterator[Case]:
    vector = (side * side,)
    for dtypes, kinds, names in ELEMENTWISE:
        for name in names.split():
            for dtype in dtypes:
                yield Case(name, spelling(name), [Operand(kind, vector, dtype) for kind in kinds])
    for dtype in FLOATS:
        yield Case("where", np.where, [mask(vector), *[Operand("normal", vector, dtype)] * 2], dtype)
    yield Case("add", np.add, [Operand("normal", (side, side)), Operand("normal", (side, 1))], "broadcast")


def conversions(side: int) -> Iterator[Case]:
    vector = (side * side,)
    others = ("bool", "uint8", "int32", "int64", "float16", "float64")
    pairs = [*(("float32", other) for other in (*others, "complex64")), *((other, "float32") for other in others)]
    for source, target in [*pairs, ("int64", "int32"), ("int32", "int64"), ("float64", "int64")]:
        operands = [Operand("above_one", vector, source), Operand("zeros", (), target)]
        yield Case("astype", lambda a, b: a.astype(b.dtype), operands, f"{source}_to_{target}")
    yield Case("saturate", lambda a: np.clip(np.rint(a), 0, 255).astype(np.uint8), [index(vector, 300, "float32")])


def creation(side: int) -> Iterator[Case]:
    like = [Operand("normal", (side, side), "float64")]
    yield Case("arange", lambda a: np.arange(a.size), like, "int64")
    yield Case("linspace", lambda a: np.linspace(0, 1, a.size), like)
    yield Case("eye", lambda a: np.eye(len(a)), like)
    yield Case("full", lambda a: np.full_like(a, 2), like)


def along_each_axis(name: str, function: Function, operands: list[Operand]) -> Iterator[Case]:
    for axis in (0, 1):
        yield Case(f"{name}_{axis}", partial(function, axis=axis), operands, agreement="sums")


def whole_and_along(name: str, function: Function, side: int, *recipes: tuple[str, str]) -> Iterator[Case]:
    """Of a vector, then along each axis of a matrix. A recipe is an operand's kind and dtype."""
    yield Case(name, function, [Operand(kind, (side * side,), dtype) for kind, dtype in recipes], agreement="sums")
    yield from along_each_axis(name, function, [Operand(kind, (side, side), dtype) for kind, dtype in recipes])


def masked_reduction(name: str, values: Array, missing: Array, axis: int | None = None) -> Array:
    # numpy.ma widens a mean and a variance to float64.
    return np.asarray(np.ma.filled(getattr(np.ma.array(values, mask=missing), name)(axis), 0), values.dtype)


def reductions(side: int) -> Iterator[Case]:
    rows = [
        ("argmax argmin logsumexp max min norm stddev var", "normal", ["float32"]),
        ("argmax max", "normal", ["float64", "int32"]),
        ("sum mean cumulative_sum", "above_one", ["float32", "float64", "int32"]),
        ("sum", "unit", ["complex64"]),
        ("prod cumulative_prod", "near_one", ["float64"]),
        ("count_nonzero", "half", ["bool", "float32"]),
        # Neither can stop early.
        ("all", "ones", ["bool"]),
        ("any", "zeros", ["bool"]),
    ]
    for names, kind, dtypes in rows:
        for name in names.split():
            for dtype in dtypes:
                yield from whole_and_along(name, spelling(name), side, (kind, dtype))
    yield from along_each_axis("softmax", spelling("softmax"), [Operand("normal", (side, side))])
    for name in ("max", "mean", "sum", "var"):
        function = partial(masked_reduction, name)
        yield from whole_and_along(f"masked_{name}", function, side, ("unit", "float32"), ("half", "bool"))
    yield Case(
        "masked_add",
        lambda a, b, c, d: (np.ma.array(a, mask=b) + np.ma.array(c, mask=d)).filled(0),
        [Operand("normal", (side, side)), mask((side, side))] * 2,
    )


def indexing_form(
    form: str, variant: str, key: Function, shape: tuple[int, ...], picked: tuple[int, ...], *indices: Operand
) -> Iterator[Case]:
    """Reads, writes and adds, in place and to a copy. `key` makes NumPy's index from `indices`."""
    can_repeat = any(operand.kind == "index" for operand in indices)

    def read(a: Array, _values: Array, *arrays: Array) -> Any:
        return a[key(*arrays)] if arrays else a[key()].copy()

    def write(a: Array, values: Array, *arrays: Array) -> Array:
        a[key(*arrays)] = values
        return a

    def add(a: Array, values: Array, *arrays: Array) -> Array:
        if can_repeat:
            np.add.at(a, key(*arrays), values)
        else:
            a[key(*arrays)] += values
        return a

    functions: dict[str, Function] = {
        "read": read,
        "write": write,
        "add": add,
        "at_set": lambda a, *rest: write(a.copy(), *rest),
        "at_add": lambda a, *rest: add(a.copy(), *rest),
    }
    for action, function in functions.items():
        yield Case(f"{action}_{form}", function, [Operand("normal", shape), Operand("unit", picked), *indices], variant)


def indexing(side: int) -> Iterator[Case]:
    size = side * side
    vector, matrix, batches = (size,), (side, side), (size // BATCH**2, BATCH, BATCH)
    line, scattered, in_batches = index((side,), side), index(vector, side), index(batches[:2], BATCH)

    def batched(rows: Array, columns: Array) -> tuple[Array, ...]:
        return np.arange(len(rows))[:, None, None], rows[:, :, None], columns[:, None, :]

    yield from indexing_form("slice", "strided", lambda: np.s_[1:-1, ::2], matrix, (side - 2, side // 2))
    yield from indexing_form("ids", "elements", lambda ids: ids, vector, vector, index(vector, size))
    yield from indexing_form("ids", "rows", lambda ids: ids, matrix, matrix, line)
    yield from indexing_form("ids", "mask", lambda ids: ids, vector, (size // 2,), mask(vector))
    yield from indexing_form("columns", "", lambda ids: np.s_[:, ids], matrix, matrix, line)
    yield from indexing_form("pairs", "", lambda *ids: ids, matrix, vector, scattered, scattered)
    yield from indexing_form("mesh", "", np.ix_, matrix, matrix, line, line)
    yield from indexing_form("batched_mesh", "", batched, batches, batches, in_batches, in_batches)
    yield Case("take", np.take, [Operand("normal", vector), index(vector, size)])
    yield Case("take_along_axis", partial(np.take_along_axis, axis=1), [Operand("normal", matrix), index(matrix, side)])
    yield Case("embedding_mean", lambda table, ids: table[ids].mean(1), embedding(side), agreement="sums")


def embedding(side: int) -> list[Operand]:
    """A table and the ids of its rows, which between them pick `side` squared elements."""
    return [Operand("normal", (10 * side, 100)), index((side * side // 2000, 20), 10 * side)]


def shapes(side: int) -> Iterator[Case]:
    vector, matrix = Operand("normal", (side * side,)), Operand("normal", (side, side))
    yield from along_each_axis("concat", lambda *pair, axis: np.concatenate(pair, axis), [matrix] * 2)
    yield Case("stack_0", lambda *pair: np.stack(pair), [matrix] * 2)
    yield Case("stack_last", lambda *pair: np.stack(pair, -1), [matrix] * 2)
    yield from along_each_axis("roll", partial(np.roll, shift=7), [matrix])
    yield from along_each_axis("diff", np.diff, [matrix])
    for mode in ("constant", "edge", "reflect", "symmetric", "wrap"):
        yield Case(f"pad_{mode}", partial(np.pad, pad_width=2, mode=mode), [matrix])
    of_matrix: dict[str, Function] = {
        "transpose": lambda a: a.T.copy(),
        "flip": lambda a: np.flip(a).copy(),
        "roll": lambda a: np.roll(a, 7),
        "tile": lambda a: np.tile(a, (2, 2)),
        "repeat": lambda a: np.repeat(a, 3),
        "repeat_0": lambda a: np.repeat(a, 3, 0),
        "tril": np.tril,
        "triu": np.triu,
        "max_pool": lambda a: sliding_window_view(a, (2, 2))[::2, ::2].max((2, 3)),
    }
    for name, function in of_matrix.items():
        yield Case(name, function, [matrix])
    yield Case("repeat_counts", np.repeat, [vector, index(vector.shape, 3)])
    yield Case("window_sum", lambda a: sliding_window_view(a, 16).sum(1), [vector], agreement="sums")
    yield Case("window_sum_3x3", lambda a: sliding_window_view(a, (3, 3)).sum((2, 3)), [matrix], agreement="sums")


def top_ten(a: Array) -> Array:
    best = np.argpartition(a, -10)[..., -10:]
    return np.take_along_axis(best, np.argsort(-np.take_along_axis(a, best, -1)), -1)


def sorting(side: int) -> Iterator[Case]:
    vector, matrix = (side * side,), (side, side)
    floats, labels = Operand("normal", vector), index(vector, 1000)
    keys = [floats, Operand("normal", vector, "float64"), index(vector, 2**62), index(vector, 256, "uint8")]
    for name in ("sort", "argsort"):
        yield from (Case(name, spelling(name), [key]) for key in keys)
        yield Case(name, spelling(name), [Operand("ascending", vector)], "ascending")
        yield from along_each_axis(name, spelling(name), [Operand("normal", matrix)])
    yield from whole_and_along("median", np.median, side, ("normal", "float32"))
    for variant, shape in (("vector", vector), ("rows", matrix)):
        # In float64 no two are equal, which would leave NumPy's order open.
        yield Case("top_k", top_ten, [Operand("normal", shape, "float64")], variant)
    for variant, shape in (("long", vector), ("short", (side,))):
        yield Case("searchsorted", np.searchsorted, [Operand("ascending", shape), floats], variant)
    yield Case("unique_values", np.unique, [floats])
    yield Case("unique_values", np.unique, [labels])
    yield Case("unique_counts", lambda a: np.unique(a, return_counts=True)[1], [labels])
    yield Case("unique_inverse", lambda a: np.unique(a, return_inverse=True)[1], [labels])
    yield Case("unique_all", lambda a: np.unique_all(a).indices, [labels])
    yield Case("bincount", np.bincount, [labels])
    yield Case("bincount_weighted", np.bincount, [labels, Operand("unit", vector, "float64")], agreement="sums")
    yield Case("histogram", lambda a: np.histogram(a, 100)[0], [floats])
    yield Case("histogram_edges", lambda a, edges: np.histogram(a, edges)[0], [floats, Operand("ascending", (101,))])
    yield Case("nonzero", np.nonzero, [mask(vector)], "vector")
    yield Case("nonzero", np.nonzero, [mask(matrix)], "matrix")


def draws(side: int) -> Iterator[Case]:
    rng = np.random.default_rng(0)
    functions: dict[tuple[str, str], Function] = {
        ("uniform", "float64"): lambda a: rng.random(a.shape),
        ("uniform_float", "float32"): lambda a: rng.random(a.shape, np.float32),
        ("normal", "float64"): lambda a: rng.standard_normal(a.shape),
        ("normal_float", "float32"): lambda a: rng.standard_normal(a.shape, np.float32),
        ("integers", "int64"): lambda a: rng.integers(0, 1000, a.shape),
        ("permutation", "int64"): lambda a: rng.permutation(a.size),
        ("categorical", "float32"): lambda a: np.argmax(a + rng.gumbel(size=a.shape), -1),
    }
    logits = Operand("ascending", (side * side // BATCH, BATCH))
    for (name, variant), function in functions.items():
        yield Case(name, function, [logits], variant, "distribution")


def contractions(side: int) -> Iterator[Case]:
    size = side * side
    vector, matrix, line, batches = (size,), (side, side), (side,), (size // BATCH**2, BATCH, BATCH)
    rows: list[tuple[str, str, Function, list[tuple[int, ...]]]] = [
        ("outer", "", np.outer, [line, line]),
        ("convolve", "short", np.convolve, [vector, (5,)]),
        ("convolve", "long", np.convolve, [vector, (64,)]),
        ("einsum_rows", "", partial(np.einsum, "ij,ij->i"), [matrix, matrix]),
        ("einsum_bilinear", "", partial(np.einsum, "i,ij,j"), [line, matrix, line]),
        ("einsum_batched", "", partial(np.einsum, "bij,bjk->bik"), [batches, batches]),
        ("vecdot", "vectors", np.vecdot, [vector, vector]),
        ("vecdot", "rows", np.vecdot, [matrix, matrix]),
        ("tensordot", "", np.tensordot, [matrix, matrix]),
        ("matmul", "matrix_vector", np.matmul, [matrix, line]),
        ("matmul", "vector_matrix", np.matmul, [line, matrix]),
        ("matmul", "batched", np.matmul, [batches, batches]),
        ("matmul", "matrices", np.matmul, [matrix, matrix]),
    ]
    for name, variant, function, operand_shapes in rows:
        yield Case(name, function, [Operand("unit", shape) for shape in operand_shapes], variant, "sums")


def cases(side: int) -> Iterator[Case]:
    """The largest operand has `side` squared elements. `side` is a multiple of 100."""
    # Contractions come last, because BLAS leaves its threads spinning.
    for group in (elementwise, conversions, creation, reductions, indexing, shapes, sorting, draws, contractions):
        yield from group(side)
