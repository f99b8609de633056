"""Each function template and operator, once."""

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


def case(name: str, expected: Any, *arguments: Any) -> Case:
    return Case("weft::" + name, arguments, expected)


def public_names() -> Batches:
    # An op that is added to weft's table must be added to this test.
    yield [Case("op_names", (), " ".join(sorted(elementwise.ALL_OPS)).encode())]

    real, integer, byte = np.dtype(np.float64), np.dtype(np.int32), np.dtype(np.uint8)
    for names, arity in ((elementwise.UNARY, 1), (elementwise.BINARY, 2)):
        batch = []
        for name in names:
            arguments = operands(*[integer if name.startswith("bitwise_") else real] * arity)
            spellings = [name, "operator" + OPERATORS[name]] if name in OPERATORS else [name]
            batch += [case(spelling, elementwise.expect(name, *arguments), *arguments) for spelling in spellings]
        yield batch

    a, b, c = operands(real, real, real)
    yield [
        *(case(name, getattr(np, name)(a), a) for name in ("real", "imag", "conj")),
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
