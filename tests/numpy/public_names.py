"""Each function template and operator once, and the list of functions that must have a case."""

from typing import Any

import elementwise
import numpy as np
import reductions
from cases import Batches, Case, operands

OPERATORS = {
    **{"add": "+", "subtract": "-", "multiply": "*", "divide": "/", "remainder": "%", "positive": "+", "negative": "-"},
    **{"bitwise_and": "&", "bitwise_or": "|", "bitwise_xor": "^", "bitwise_invert": "~"},
    **{"bitwise_left_shift": "<<", "bitwise_right_shift": ">>", "logical_and": "&&", "logical_or": "||"},
    **{"logical_not": "!", "equal": "==", "not_equal": "!=", "less": "<", "less_equal": "<="},
    **{"greater": ">", "greater_equal": ">="},
}

# The main namespace of the array API standard 2025.12, but for broadcast_shapes, which takes no arrays.
STANDARD = """
    arange asarray empty empty_like eye from_dlpack full full_like linspace meshgrid ones ones_like tril triu zeros
    zeros_like astype can_cast finfo iinfo isdtype result_type abs acos acosh add asin asinh atan atan2 atanh
    bitwise_and bitwise_invert bitwise_left_shift bitwise_or bitwise_right_shift bitwise_xor ceil clip conj copysign cos
    cosh divide equal exp expm1 floor floor_divide greater greater_equal hypot imag isfinite isinf isnan less less_equal
    log log10 log1p log2 logaddexp logical_and logical_not logical_or logical_xor maximum minimum multiply negative
    nextafter not_equal positive pow real reciprocal remainder round sign signbit sin sinh sqrt square subtract tan tanh
    trunc take take_along_axis matmul matrix_transpose tensordot vecdot broadcast_arrays broadcast_to concat expand_dims
    flip moveaxis permute_dims repeat reshape roll squeeze stack tile unstack argmax argmin count_nonzero nonzero
    searchsorted where unique_all unique_counts unique_inverse unique_values argsort sort cumulative_prod cumulative_sum
    max mean min prod std sum var all any diff isin
"""
RENAMED = {"std": "stddev"}
# The elementwise ops that public_functions.cpp calls. A new one need not be among them: random_programs_test compiles
# a call of each op's public name.
SPELLED_OUT = {*STANDARD.split(), "rsqrt", "sigmoid", "erf", "make_complex"}


def unexercised(answered: set[str]) -> list[str]:
    """The standard's functions whose public spelling is not among those `answered`."""
    names = set(STANDARD.split())
    assert len(names) == 134 and all(hasattr(np, name) for name in names)
    # Without the prefix, an elementwise op is reached through weft's table and not through its template.
    public = {name.removeprefix("weft::") for name in answered - set(elementwise.ALL_OPS)}
    return sorted({RENAMED.get(name, name) for name in names} - public)


def case(name: str, expected: Any, *arguments: Any) -> Case:
    return Case("weft::" + name, arguments, expected)


def public_names() -> Batches:
    # An op that is added to weft's table must be named in elementwise.py, which says how exact it is.
    yield [Case("op_names", (), " ".join(sorted(elementwise.ALL_OPS)).encode())]

    real, integer, byte = np.dtype(np.float64), np.dtype(np.int32), np.dtype(np.uint8)
    for names, arity in ((elementwise.UNARY, 1), (elementwise.BINARY, 2)):
        batch = []
        for name in sorted(SPELLED_OUT.intersection(names)):
            arguments = operands(*[integer if name.startswith("bitwise_") else real] * arity)
            spellings = [name, "operator" + OPERATORS[name]] if name in OPERATORS else [name]
            batch += [case(spelling, elementwise.expect(name, *arguments), *arguments) for spelling in spellings]
        yield batch

    a, b, c = operands(real, real, real)
    yield [
        *(case(name, elementwise.expect_conversion(name, a, byte), a) for name in ("astype", "saturate")),
        case("fma", elementwise.expect_fma(a, b, c), a, b, c),
        case("where", np.where(a, b, c), a, b, c),
        case("clip", elementwise.expect("minimum", np.maximum(a, b), c), a, b, c),
        case("isclose", np.isclose(a, b), a, b),
        case("isclose", np.isclose(a, a + 1e-6), a, a + 1e-6),
    ]

    x = np.random.default_rng(0).integers(0, 4, (4, 1, 3)).astype(real)
    yield [
        *(case(name, reductions.expect(name, x, (2,), True), x, [2], True) for name in reductions.REDUCTIONS),
        case("sample_var", reductions.expect("var", x, (0,), False, 1), x),
    ]
    yield [
        *(case(name, getattr(np, name)(x), x) for name in ("transpose", "matrix_transpose", "squeeze")),
        *(
            case(name, getattr(np, name)(x, (2, 0, 1)), x, [2, 0, 1])
            for name in ("permute_dims", "flip", "expand_dims")
        ),
        case("moveaxis", np.moveaxis(x, 0, -1), x, [0], [-1]),
        case("broadcast_to", np.broadcast_to(x, (4, 2, 3)), x, [4, 2, 3]),
        case("reshape", np.reshape(x, (-1, 2)), x, 2),
        *(case(name, getattr(np, name)(2, 10, 3), 2, 10, 3) for name in ("arange", "linspace", "eye")),
    ]
