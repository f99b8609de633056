"""Checks weft::linalg and weft::fft: python against_scipy.py PATH_TO_DRIVER [SUITE ...]

Values are compared with NumPy's and SciPy's, and gradients with JAX's.
"""

import against_jax
import differential
import jax
import jax.numpy as jnp
import matrices
import numpy as np
import spectra
from cases import FLOAT64, Batches, Case
from matrices import adjoint, conditioned, positive
from science import near, normal


def transform_in_jax(name):
    def transform(x, lengths, axes, norm):
        if name[-1] in "2n":
            return getattr(jnp.fft, name)(x, lengths, axes, norm)
        return getattr(jnp.fft, name)(x, lengths and lengths[0], axes[0], norm)

    return transform


against_jax.FUNCTIONS |= {
    **{
        name: getattr(jnp.linalg, name)
        for name in ("solve", "inv", "det", "slogdet", "cholesky", "eigh", "eigvalsh", "svd", "svdvals", "pinv")
    },
    **{name: transform_in_jax(name) for name in ("fft", "ifft", "rfft", "irfft", "rfftn", "irfftn")},
    "qr": lambda a, _: jnp.linalg.qr(a),
    "lstsq": lambda a, b: [jnp.linalg.pinv(a) @ b],
    "solve_triangular": lambda a, b, upper, unit: jax.scipy.linalg.solve_triangular(
        a, b, lower=not upper, unit_diagonal=unit
    ),
    "fftconvolve": lambda a, b, mode, _: jnp.convolve(a, b, mode),
}


def as_formula(x):
    return ("make_complex", x.real.copy(), x.imag.copy()) if x.dtype.kind == "c" else x


def compared(formulas, order=1) -> Batches:
    for formula in formulas:
        # Both parts of a complex result count.
        loss = ("add", ("real", formula), ("multiply", ("imag", formula), 0.75))
        yield [
            Case(call[0], call[1:], [near(each, factor=1 << 14) for each in expected])
            for call, expected in against_jax.gradients(loss, order)
        ]


def gradients_of_solves() -> Batches:
    for shape, dtype in [
        ((64, 3, 3), FLOAT64),
        ((9, 9), FLOAT64),
        ((2, 2, 2), matrices.COMPLEX128),
        ((9, 9), matrices.COMPLEX128),
    ]:
        a, p, b = map(
            as_formula, (conditioned(shape, dtype), positive(shape, dtype), normal(*shape[:-1], 2, dtype=dtype))
        )
        formulas = [
            ("solve", a, b),
            ("inv", a),
            ("det", a),
            ("member", ("slogdet", a), 1),
            ("cholesky", p),
            ("solve_triangular", p, b, len(shape) == 3, False),
        ]
        yield from compared(formulas, 2 if shape == (9, 9) and dtype == FLOAT64 else 1)
    yield from compared([("solve", conditioned((3, 3), FLOAT64), normal(3)), ("member", ("slogdet", a), 0)])
    for n in (3, 9):  # The gradient of a determinant is its cofactors, singular or not.
        a = conditioned((n, n), FLOAT64)
        a[:, 1] = 0
        minors = [
            [(-1) ** (i + j) * np.linalg.det(np.delete(np.delete(a, i, 0), j, 1)) for j in range(n)] for i in range(n)
        ]
        yield [Case("vjp", (("det", a), np.array(1.0), ("list", a)), [near(minors, factor=256)])]


def gradients_of_decompositions() -> Batches:
    for shape, dtype in [
        ((2, 4, 4), FLOAT64),
        ((5, 3), FLOAT64),
        ((3, 5), FLOAT64),
        ((4, 3), matrices.COMPLEX128),
        ((3, 3), matrices.COMPLEX128),
    ]:
        a, p = as_formula(normal(*shape, dtype=dtype)), as_formula(positive(shape[:-1] + shape[-2:-1], dtype))
        u, _, vh = (("member", ("svd", a, False), i) for i in range(3))
        vectors = ("member", ("eigh", p), 1)
        # Each is the same for any signs and phases of the vectors.
        formulas = [
            ("svdvals", a),
            ("matmul", u, vh),
            ("abs", u),
            ("abs", vh),
            ("eigvalsh", p),
            ("matmul", ("multiply", vectors, normal(shape[-2])), adjoint(vectors)),
        ]
        formulas += [("pinv", a), ("member", ("lstsq", a, normal(*shape[:-1], 2)), 0)]
        formulas += [("member", ("qr", a, False), i) for i in range(2)]
        yield from compared(formulas)
    yield from compared([("member", ("eigh", positive((3, 3), FLOAT64)), 0), ("svdvals", normal(4, 3))], 2)
    yield from compared([("pinv", np.eye(3))])


def gradients_of_transforms() -> Batches:
    x, z = normal(3, 6), as_formula(normal(4, 5, dtype=matrices.COMPLEX128))
    spectrum = ("rfftn", x, [4, 7], [0, 1], "ortho")
    formulas = [
        ("fft", z, [6], [0], "forward"),
        ("ifft", x, None, [1], "backward"),
        *((name, operand, [n], [1], "backward") for name, operand in [("rfft", x), ("irfft", z)] for n in (6, 7)),
    ]
    formulas += [
        ("irfftn", ("multiply", spectrum, ("exp", ("multiply", normal(4, 4), 0.5j))), [4, 7], [0, 1], "ortho"),
        ("abs", spectrum),
    ]
    yield from compared([*formulas, ("fftconvolve", normal(9), normal(4), "full", [0])], 2)


SUITES = {
    matrices.systems: 0.25,
    matrices.decompositions: 0.04,
    matrices.least_squares: 0.1,
    matrices.norms_and_powers: 0.25,
    matrices.awkward_matrices: 0.5,
    spectra.one_axis: 0.2,
    spectra.several_axes: 0.25,
    spectra.long_rows: 0.1,
    spectra.frequencies_and_filters: 0.4,
    gradients_of_solves: 0.25,
    gradients_of_decompositions: 0.1,
    gradients_of_transforms: 0.3,
}

if __name__ == "__main__":
    differential.main(SUITES)
