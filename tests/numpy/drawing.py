"""Seeded random operands and arguments, for the suites whose cases are drawn rather than listed."""

import random
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from cases import ALL_DTYPES, INTEGERS, Array, Batches, Case, DType, convert, edge_values, join_parts, kind

BATCH_SIZE = 8


class Draw(random.Random):
    def chance(self, probability: float) -> bool:
        return self.random() < probability

    def numpy(self) -> np.random.Generator:
        return np.random.default_rng(self.getrandbits(32))

    def dtype(self, kinds: str = "biufc") -> DType:
        return self.choice([dtype for dtype in ALL_DTYPES if kind(dtype) in kinds])

    def extent(self) -> int:
        """Mostly small. Now and then it is zero, or longer than a vector."""
        return self.choices((0, 1, 2, 3, 4, 5, 19), (1, 4, 5, 6, 4, 4, 1))[0]

    def shape(self, lowest_rank: int = 0, highest_rank: int = 3) -> list[int]:
        rank = max(self.randint(lowest_rank, highest_rank) for _ in range(2))
        return [self.extent() for _ in range(rank)]

    def stretchable(self, shape: Sequence[int]) -> list[int]:
        """A shape that broadcasts to `shape`."""
        first = self.choice([0, self.randint(0, len(shape))])
        return [1 if self.chance(0.2) else extent for extent in shape[first:]]

    def spoiled(self, shape: Sequence[int]) -> list[int]:
        """`shape`, or now and then one that differs from it."""
        return [extent + self.chance(0.03) for extent in shape] + [2] * self.chance(0.02)

    def axis(self, rank: int) -> int:
        """Now and then it is out of range."""
        return self.choice([rank, -rank - 1]) if rank == 0 or self.chance(0.04) else self.randrange(-rank, rank)

    def axes(self, rank: int, count: int) -> list[int]:
        """Distinct ones, as far as there are so many."""
        return [axis - self.choice([0, rank]) for axis in self.sample(range(rank), min(count, rank))]

    def array(self, shape: Sequence[int], dtype: DType | None = None, largest: int = 100) -> Array:
        """Whole numbers, or in a float quarters, so that sums of a few are exact."""
        dtype = self.dtype() if dtype is None else dtype
        if dtype.kind == "c":
            return join_parts(*(self.array(shape, np.finfo(dtype).dtype, largest) for _ in range(2)))
        whole = self.numpy().integers(0 if dtype.kind == "u" else -largest, largest, shape, endpoint=True)
        return convert(whole > 0 if dtype.kind == "b" else whole / 4 if kind(dtype) == "f" else whole, dtype)

    def with_edges(self, shape: Sequence[int], dtype: DType) -> Array:
        """Many ties, and in some arrays the dtype's extremes, NaN and both zeros."""
        x = self.array(shape, dtype, self.choice([2, 100]))
        rng = self.numpy()
        edges = edge_values(dtype)
        few = np.concatenate([edges[:1], edges[-1:], -edges[:1] if kind(dtype) == "f" else edges[:1]])
        pool = self.choice([few, edges])
        return np.where(rng.random(shape) < self.choice([0, 0.4]), pool[rng.integers(0, len(pool), shape)], x)

    def mask(self, shape: Sequence[int]) -> Array:
        return np.asarray(self.numpy().random(shape) < self.choice([0, 0.3, 0.5, 0.5, 0.8, 1]))

    def positions(self, shape: Sequence[int], extent: int) -> Array:
        """Indices of any integer dtype into an axis. Now and then one is out of range."""
        dtype = self.choice(INTEGERS) if self.chance(0.5) else np.dtype(np.int64)
        is_signed = dtype.kind == "i"
        x = np.asarray(self.numpy().integers(-extent * is_signed, max(extent, 1), shape), dtype)
        if x.size and self.chance(0.04):
            x.flat[self.randrange(x.size)] = self.choice([extent, -extent - 1 if is_signed else 100])
        return x

    def stored(self, x: Array) -> Any:
        """A call that gives a tensor or a strided view with these elements."""
        views: list[Any] = [x]
        if x.ndim > 0:
            spaced = np.repeat(np.roll(x, 1), 2, -1)
            spaced[..., 1::2] = x
            views += [("transpose", x.T.copy()), ("flip", np.flip(x).copy())]
            views.append(("index", spaced, "ellipsis", slice(1, None, 2)))
        return self.choice([x, self.choice(views)])

    def operand(self, x: Array) -> Any:
        """A call that gives these elements: stored, strided, or as an expression."""
        if self.chance(0.65):
            return self.stored(x)
        if x.ndim > 0 and self.chance(0.25):
            return ("concat", ("list", *map(self.stored, np.split(x, [self.randint(0, len(x))]))), 0)
        chosen, other = self.mask(x.shape), np.roll(x, 1)
        return ("where", chosen, self.stored(np.where(chosen, x, other)), np.where(chosen, other, x))

    def operands(self, arrays: Sequence[Array]) -> tuple[Any, ...]:
        return ("list", *map(self.operand, arrays))


def drawn(count: int, *makers: Callable[[Draw], Case]) -> Batches:
    """So many cases from each maker, which has a seed of its own."""
    for maker in makers:
        draw = Draw(maker.__name__)
        for _ in range(count // BATCH_SIZE):
            yield [maker(draw) for _ in range(BATCH_SIZE)]
