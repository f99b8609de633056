"""weft::linalg. A decomposition is judged by its residual, since its factors are not unique."""

import itertools

import numpy as np
import scipy.linalg
from cases import FLOAT32, FLOAT64, Batches, Case, Near, Refusal
from science import COMPLEX64, COMPLEX128, near, normal, rng

DTYPES = [FLOAT32, FLOAT64, COMPLEX64, COMPLEX128]
# Generated code, the same arithmetic as a Call, and LAPACK.
SQUARES = [(70, 1, 1), (70, 3, 3), (2, 35, 6, 6), (2, 2), (3, 8, 8), (9, 9), (2, 3, 12, 12), (70, 70)]
RECTANGLES = [(1, 1), (5, 5), (2, 7, 3), (3, 7), (40, 1), (60, 33)]


def adjoint(x):
    return ("conj", ("matrix_transpose", x)) if isinstance(x, tuple) else x.conj().mT


def wide(x):
    return x.astype(np.result_type(x, FLOAT64))


def conditioned(shape, dtype):
    """Its singular values are from 1 to 3, and it needs pivoting."""
    u, s, vh = np.linalg.svd(wide(normal(*shape, dtype=dtype)), full_matrices=False)
    return (u * rng.uniform(1, 3, s.shape)[..., None, :] @ vh).astype(dtype)


def positive(shape, dtype):
    a = wide(conditioned(shape, dtype))
    return (a @ adjoint(a)).astype(dtype)


def real_of(dtype):
    return np.finfo(dtype).dtype


def identity(shape, count, dtype):
    return near(np.broadcast_to(np.eye(count), (*shape[:-2], count, count)), dtype, 64)


def systems() -> Batches:
    for shape, dtype in itertools.product(SQUARES, DTYPES):
        a, p, n = conditioned(shape, dtype), positive(shape, dtype), shape[-1]
        sides = [
            normal(n, dtype=dtype),
            normal(*shape[:-1], 2, dtype=dtype),
            normal(2, *(1 for _ in shape[:-2]), n, 1, dtype=dtype),
        ]
        sign, logarithm = np.linalg.slogdet(wide(a))
        lower, scale = np.linalg.cholesky(wide(p)), 16 + 8 * n
        spoilt = np.where(np.tri(n, dtype=bool), p, np.nan).astype(dtype)
        batch = [
            *(Case("solve", (a, b), near(np.linalg.solve(wide(a), b), dtype, scale)) for b in sides),
            Case("inv", (("matrix_transpose", a),), near(np.linalg.inv(wide(a.mT)), dtype, scale)),
            Case("det", (a,), near(np.linalg.det(wide(a)), dtype, scale)),
            Case(
                "slogdet",
                (a,),
                [near(sign, dtype, scale), Near(real_of(dtype), logarithm, 4 * scale * np.finfo(dtype).eps)],
            ),
            Case("cholesky", (spoilt,), near(lower, dtype, scale)),
            Case("cholesky", (p, True), near(adjoint(lower), dtype, scale)),
        ]
        for is_upper, is_unit in [(False, False), (True, False), (False, True)]:
            t = (a / 4 + np.eye(n) * 2).astype(dtype)
            expected = scipy.linalg.solve_triangular(wide(t), sides[1], lower=not is_upper, unit_diagonal=is_unit)
            batch.append(Case("solve_triangular", (t, sides[1], is_upper, is_unit), near(expected, dtype, scale)))
        yield batch


def decompositions() -> Batches:
    for shape, dtype, size in itertools.product(RECTANGLES, DTYPES, [1, 1e-25, 1e25]):
        a, (m, n), real = (normal(*shape, dtype=dtype) * size).astype(dtype), shape[-2:], real_of(dtype)
        k, singular = min(m, n), near(np.linalg.svdvals(wide(a)), real, 64)
        batch = [Case("svdvals", (a,), singular), Case("pinv", (a,), near(np.linalg.pinv(wide(a)), dtype, 2048))]
        for is_full in (False, True):
            q, r = (("member", ("qr", a, is_full), i) for i in range(2))
            u, s, vh = (("member", ("svd", a, is_full), i) for i in range(3))
            scaled = ("multiply", ("index", u, "ellipsis", slice(k)), ("expand_dims", s, [-2]))
            batch += [
                Case("matmul", (q, r), near(a, factor=64)),
                Case("matmul", (adjoint(q), q), identity(shape, m if is_full else k, dtype)),
                Case("tril", (r, -1), np.zeros((*shape[:-2], m if is_full else k, n), dtype)),
                Case("matmul", (scaled, ("index", vh, "ellipsis", slice(k), slice(None))), near(a, factor=128)),
                Case("matmul", (adjoint(u), u), identity(shape, m if is_full else k, dtype)),
                Case("matmul", (vh, adjoint(vh)), identity(shape, n if is_full else k, dtype)),
                Case(s[0], s[1:], singular),
            ]
        yield batch
    for shape, dtype in itertools.product(SQUARES[1::2], DTYPES):
        a = normal(*shape, dtype=dtype)
        hermitian = a + adjoint(a)
        w, v = (("member", ("eigh", np.triu(hermitian), True), i) for i in range(2))
        values, vectors = (("member", ("eig", a), i) for i in range(2))
        spectrum, complex_dtype = (
            near(np.linalg.eigvalsh(wide(hermitian)), real_of(dtype), 64),
            np.result_type(dtype, COMPLEX64),
        )
        residual = (("matmul", a, vectors), ("multiply", vectors, ("expand_dims", values, [-2])))
        yield [
            Case("matmul", (("multiply", v, ("expand_dims", w, [-2])), adjoint(v)), near(hermitian, factor=256)),
            Case("matmul", (adjoint(v), v), identity(shape, shape[-1], dtype)),
            Case(w[0], w[1:], spectrum),
            Case("eigvalsh", (np.tril(hermitian),), spectrum),
            Case("subtract", residual, Near(complex_dtype, np.zeros(shape), 256 * np.finfo(dtype).eps)),
            Case("vector_norm", (vectors, [-2], False, 2.0), near(np.ones(shape[:-1]), real_of(dtype))),
            Case(
                "sort",
                (("abs", ("eigvals", a)), -1, False),
                near(np.sort(np.abs(np.linalg.eigvals(wide(a)))), real_of(dtype), 2048),
            ),
        ]


def least_squares() -> Batches:
    for (m, n), dtype in itertools.product([(30, 4), (4, 9), (5, 5)], DTYPES):
        full = conditioned((m, n), dtype)
        deficient = np.concatenate([full[:, :2], full[:, :1], np.zeros((m, n - 3), dtype)], 1)
        batch = []
        for a, b in itertools.product([full, deficient], [normal(m, dtype=dtype), normal(m, 3, dtype=dtype)]):
            x, _, rank, values = np.linalg.lstsq(wide(a), b, rcond=1e-6)
            rest = np.atleast_1d((np.abs(b - wide(a) @ x) ** 2).sum(0))
            expected = [
                near(x, dtype, 256),
                Near(real_of(dtype), rest, 4096 * np.finfo(dtype).eps),
                np.array(rank, np.int64),
                near(values, real_of(dtype)),
            ]
            batch += [Case("lstsq", (a, b), expected), Case("matrix_rank", (a,), expected[2])]
        yield [*batch, Case("pinv", (deficient,), near(np.linalg.pinv(wide(deficient), rtol=1e-6), dtype, 256))]


def norms_and_powers() -> Batches:
    for x in [normal(2, 3, 4), normal(2, 3, 4, dtype=COMPLEX64), rng.integers(-128, 128, (2, 3, 4), np.int8)]:
        real = real_of(x.dtype) if x.dtype.kind in "fc" else FLOAT64
        orders = [1.0, -1.0, 2.0, -2.0, np.inf, -np.inf]
        yield [
            *(
                Case(
                    "matrix_norm",
                    (x, order, order == 1),
                    near(np.linalg.matrix_norm(wide(x), ord=order, keepdims=order == 1), real),
                )
                for order in [*orders, "fro", "nuc"]
            ),
            *(
                Case(
                    "vector_norm",
                    (x, axes, len(axes) == 1, order),
                    near(np.linalg.vector_norm(wide(x), axis=tuple(axes), keepdims=len(axes) == 1, ord=order), real),
                )
                for order, axes in itertools.product([*orders, 0.0, 3.5], [[1], [0, 2]])
            ),
        ]
    a, whole, v = conditioned((2, 4, 4), FLOAT64), rng.integers(-3, 3, (3, 3)), normal(5, 1, 3)
    yield [
        *(Case("matrix_power", (a, n), near(np.linalg.matrix_power(a, n), factor=256)) for n in (0, 1, 2, 7, -1, -3)),
        Case("matrix_power", (whole, 9), np.linalg.matrix_power(whole, 9)),
        Case("matrix_power", (whole, -1), Refusal("TypeError")),
        Case("cross", (v, whole, -1), np.linalg.cross(v, whole)),
        Case("cross", (whole, whole.T, 0), np.linalg.cross(whole, whole.T, axis=0)),
        Case("cross", (a, a, -1), Refusal("ShapeError", "3 elements")),
        Case("vector_norm", (np.array([3e200, 4e200]), [0], False, 3.0), near(np.cbrt(91) * 1e200)),
        Case("matrix_norm", (a, 3.0, False), Refusal("exception", "not 3")),
    ]


def awkward_matrices() -> Batches:
    for shape in [(0, 0), (3, 0, 0), (0, 3, 3), (0, 12, 12)]:
        a, ones = np.zeros(shape), np.ones(shape[:-2])
        yield [
            *(Case(name, (a,), a) for name in ("inv", "cholesky", "pinv")),
            Case("solve", (a, a), a),
            Case("det", (a,), ones),
            Case("slogdet", (a,), [ones, np.zeros_like(ones)]),
            Case("eigh", (a,), [np.zeros(shape[:-1]), a]),
            Case("eig", (a,), [np.zeros(shape[:-1], complex), a + 0j]),
            Case("matrix_rank", (a,), np.zeros(shape[:-2], int)),
        ]
    for a, is_full in itertools.product([np.zeros((3, 0)), np.zeros((2, 0, 3))], [False, True]):
        yield [
            Case("svd", (a, is_full), list(np.linalg.svd(a, is_full))),
            Case("qr", (a, is_full), list(np.linalg.qr(a, "complete" if is_full else "reduced"))),
        ]
    yield [Case("lstsq", (np.zeros((2, 0)), np.ones(2)), [np.zeros(0), np.array([2.0]), np.array(0), np.zeros(0)])]

    for n, batch in itertools.product([3, 12], [(2, 3), (8, 9)]):
        a, p, b = conditioned((*batch, n, n), FLOAT64), positive((*batch, n, n), FLOAT64), normal(n)
        singular, unknown = a.copy(), p.copy()
        singular[1, 2, :, 1] = 0
        p[1, 2] *= -1
        unknown[1, 2] = np.nan
        for name, *arguments in [
            ("solve", singular, b),
            ("inv", singular),
            ("solve_triangular", singular, b, True, False),
            ("cholesky", p),
        ]:
            yield [Case(name, tuple(arguments), Refusal("LinAlgError", f"{name}: matrix (1, 2) of the batch is"))]
        # A row that is far larger than the others must not swamp them.
        scales = 10.0 ** rng.integers(-100, 100, (n, 1))
        is_unknown = np.isnan(unknown).any((-2, -1))
        results = [
            ("solve", unknown, b),
            ("inv", unknown),
            ("svdvals", unknown),
            ("eigvalsh", unknown),
            ("eigvals", unknown),
            ("pinv", unknown),
            ("cholesky", unknown),
            ("member", ("lstsq", unknown, b), 0),
        ]
        yield [
            Case("det", (singular,), near(np.linalg.det(singular), factor=256)),
            Case("index", (("member", ("slogdet", singular), 1), 1, 2), np.array(-np.inf)),
            Case("solve", (a * scales, b * scales[:, 0]), near(np.linalg.solve(a, b), factor=1 << 22)),
            Case("member", (("slogdet", a * 1e200), 1), near(np.linalg.slogdet(a * 1e200)[1])),
            *(Case("any", (("reshape", ("isnan", call), [*batch, -1]), [-1], False), is_unknown) for call in results),
        ]
    yield [Case("inv", (np.array([[49, 5], [49, 5]]),), Refusal("LinAlgError", "inv: the matrix is singular"))]
    yield [
        Case("det", (np.diag([1e300] * 5 + [1e-300] * 5),), near(1.0)),
        Case("det", (np.diag([1e300, 1e300, 1e-300, 1e-300]),), near(1.0)),
        Case("inv", (normal(2, 3),), Refusal("ShapeError", "not square")),
        Case("solve", (normal(5, 3, 3), normal(5, 3)), Refusal("ShapeError", "b(ellipsis, newaxis)")),
        Case("svdvals", (normal(3),), Refusal("ShapeError", "fewer than two axes")),
    ]
