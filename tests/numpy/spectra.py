"""weft::fft."""

import itertools

import numpy as np
import scipy.signal
from cases import FLOAT32, FLOAT64, Batches, Case, Refusal
from science import near, normal, rng

NORMS = ("backward", "ortho", "forward")


def transform(name, x, lengths=None, axes=None, norm="backward"):
    wide = x.astype(np.result_type(x, FLOAT64))
    if name[-1] in "2n":
        expected = getattr(np.fft, name)(wide, lengths, axes or (None if name[-1] == "n" else (-2, -1)), norm)
    else:
        expected = getattr(np.fft, name)(wide, lengths and lengths[0], axes[0] if axes else -1, norm)
    real = np.finfo(x.dtype).dtype if x.dtype.kind in "fc" else FLOAT64
    dtype = np.result_type(real, np.complex64) if expected.dtype.kind == "c" else real
    return Case(name, (x, lengths, axes, norm), near(expected, dtype, 32))


def operand_for(name, real, *shape):
    takes_reals = name.startswith(("rfft", "ihfft"))
    return normal(*shape, dtype=real if takes_reals else np.result_type(real, np.complex64))


def one_axis() -> Batches:
    for name, real in itertools.product(["fft", "ifft", "rfft", "irfft", "hfft", "ihfft"], [FLOAT32, FLOAT64]):
        x = operand_for(name, real, 3, 5, 2, 7, 9)
        choices = itertools.product([None, [1], [4], [11]], [None, [0], [1], [2], [-2]])
        yield [
            transform(name, x, lengths, axes, norm) for (lengths, axes), norm in zip(choices, itertools.cycle(NORMS))
        ]
    whole = rng.integers(0, 200, (2, 6), np.uint8)
    yield [
        *(transform(name, whole) for name in ("fft", "rfft", "irfft")),
        transform("fft", np.zeros((0, 4))),
        Case("fft", (np.zeros(0), [2], None, "backward"), near(np.zeros(2, complex))),
        Case("fft", (np.zeros((3, 0)), None, None, "backward"), Refusal("ShapeError", "from 1")),
        Case("irfft", (np.ones(1), None, None, "backward"), Refusal("ShapeError", "from 1")),
        Case("rfft", (whole + 0j, None, None, "backward"), Refusal("TypeError", "real numbers")),
        Case("fft", (whole, None, [0, 1], "backward"), Refusal("ShapeError")),
        Case("fft2", (whole[0], None, None, "backward"), Refusal("ShapeError")),
        Case(
            "isnan",
            (("fft", np.array([[1, np.nan], [1, 2]]), None, None, "ortho"),),
            np.array([[True, True], [False, False]]),
        ),
    ]


def several_axes() -> Batches:
    for stem, real in itertools.product(["fft", "ifft", "rfft", "irfft"], [FLOAT32, FLOAT64]):
        x = operand_for(stem, real, 4, 37, 50)
        yield [
            transform(stem + "2", x),
            transform(stem + "2", x, [40, 9], [2, 0], "ortho"),
            transform(stem + "n", x, None, None, "forward"),
            transform(stem + "n", x, [3, 5, 7], [1, 2, 0]),
        ]


def long_rows() -> Batches:
    """Lengths on either side of each change of method."""
    for length, real in itertools.product([2053, 1 << 17, 1 << 18, 2 * 3**11, 5**8, 2 * 131_101], [FLOAT32, FLOAT64]):
        yield [transform(name, operand_for(name, real, length), [length]) for name in ("fft", "ifft", "rfft", "irfft")]


def frequencies_and_filters() -> Batches:
    x = normal(4, 5, 1)
    yield [
        *(
            Case(name, (n, 0.3), getattr(np.fft, name)(n, 0.3))
            for name in ("fftfreq", "rfftfreq")
            for n in (1, 2, 7, 10)
        ),
        *(
            Case(name, (x, axes), getattr(np.fft, name)(x, axes))
            for name in ("fftshift", "ifftshift")
            for axes in (None, [1])
        ),
    ]
    pairs = [
        (normal(100), normal(31), [-1]),
        (normal(8), normal(21), [0]),
        (normal(3, 20, dtype=FLOAT32), normal(1, 4, dtype=FLOAT32), [1]),
        (normal(9, 11) + 1j, normal(4, 3), [0, 1]),
    ]
    for a, b, axes in pairs:
        yield [
            Case("fftconvolve", (a, b, mode, axes), near(scipy.signal.fftconvolve(a, b, mode, axes), factor=32))
            for mode in ("full", "same", "valid")
        ]
