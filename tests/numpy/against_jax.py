"""Checks gradients against JAX: python against_jax.py PATH_TO_DRIVER [SUITE ...]

JAX works in float64, and weft in float64 and in float32. A formula is written once, in the driver's language, and
FUNCTIONS says what its calls mean in JAX.
"""

import sys
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
import windows
from cases import FLOAT32, FLOAT64, Array, Case, DType, Near, is_array
from differential import run
from gradient_cases import SUITES, Formula, uniform

jax.config.update("jax_platforms", "cpu")
jax.config.update("jax_enable_x64", True)
jax.config.update("jax_disable_most_optimizations", True)  # Each formula runs once, so compiling is all of its cost.


def reduction(function: Callable[..., Any]) -> Callable[..., Any]:
    def reduce(x, axes, keepdims, correction=None):
        options = {} if correction is None else {"correction": correction}
        return function(x, axis=axes and tuple(axes), keepdims=keepdims, **options)

    return reduce


def logaddexp(x, y):
    """JAX's own slope is exp(x - result), which loses digits where x is large."""
    shift = jax.lax.stop_gradient(jnp.maximum(x, y))
    return shift + jnp.logaddexp(x - shift, y - shift)


def astype(x, dtype):
    """JAX rounds the cotangent of a 16-bit float to 16 bits too, and weft does not."""
    converted = x.astype(dtype)
    return x + jax.lax.stop_gradient(converted - x) if jnp.issubdtype(converted.dtype, jnp.floating) else converted


def stacked(step, state, inputs):
    return jax.lax.scan(lambda h, x: (step(h, x),) * 2, state, inputs)[1]


def wave(u0, speed, count):
    def step(_, state):
        u, v = state
        return u + v, v + speed * (jnp.roll(u, 1, 0) - jnp.sin(u))

    return jax.lax.fori_loop(0, count, step, (u0, jnp.zeros_like(u0)))[0]


# Any other name means what it does in jax.numpy.
FUNCTIONS: dict[str, Callable[..., Any]] = {
    **{name: reduction(getattr(jnp, name)) for name in ("prod", "mean", "var", "min", "max", "median")},
    "stddev": reduction(jnp.std),
    "norm": reduction(jnp.linalg.vector_norm),
    "logsumexp": reduction(jax.nn.logsumexp),
    "softmax": lambda x, axes: jax.nn.softmax(x, tuple(axes)),
    "cumulative_sum": lambda x, axis, initial: jnp.cumulative_sum(x, axis=axis, include_initial=initial),
    "cumulative_prod": lambda x, axis, initial: jnp.cumulative_prod(x, axis=axis, include_initial=initial),
    "logaddexp": logaddexp,
    "astype": astype,
    "rsqrt": jax.lax.rsqrt,
    "erf": jax.lax.erf,
    **{name: getattr(jax.lax, name.replace("erfinv", "erf_inv")) for name in ("erfc", "erfinv", "lgamma", "digamma")},
    "gamma": jax.scipy.special.gamma,
    "member": lambda results, number: results[number],
    "make_complex": lambda x, y: x + 1j * y,
    "quantile": lambda x, q, axes, *_: jnp.quantile(x, q, tuple(axes)),
    "nanmean": reduction(jnp.nanmean),
    "corrcoef": lambda x, *_: jnp.corrcoef(x),
    "gradient": lambda y, spacing, axis, _: jnp.gradient(y, spacing, axis=axis),
    "trapezoid": lambda y, x, axis: jnp.trapezoid(y, x, axis=axis),
    "sigmoid": jax.nn.sigmoid,
    "detach": jax.lax.stop_gradient,
    "index": lambda x, *indices: x[indices],
    "pick": lambda x, *indices: x[indices],
    "at": lambda x, change, values, *indices: getattr(x.at[indices], change)(values),
    "pad": lambda x, before, after, mode: jnp.pad(x, list(zip(before, after, strict=True)), mode),
    **{name: getattr(windows, name) for name in ("conv", "conv_transpose", "max_pool", "avg_pool", "resample")},
    # The loops of gradient_functions.cpp.
    "recurrent": lambda w, h0, xs: stacked(lambda h, x: jnp.tanh(h @ w + x), h0, xs),
    "gated": lambda h0, gates, xs: stacked(lambda h, x: jnp.maximum(x[0] * h, x[1]), h0, (gates.T, xs.T)).T,
    "wave": wave,
    "mapped": jax.vmap(lambda w, x: jax.nn.softmax(w @ x)),
    # weft's slope at 0 is 0, and JAX's is 1.
    "abs": lambda x: jnp.abs(x) if jnp.iscomplexobj(x) else jnp.sign(x) * x,
    "sign": lambda x: x / jnp.abs(x) if jnp.iscomplexobj(x) else jnp.sign(x),
    # jnp.sort descends by reversing, which is not stable.
    "sort": lambda x, axis, down: jnp.take_along_axis(x, jnp.argsort(x, axis, descending=down), axis),
}


def is_input(value: Any) -> bool:
    return is_array(value) and value.dtype == FLOAT64


def inputs_of(formula: Formula) -> list[Array]:
    found = [inputs_of(each) if isinstance(each, tuple) else [each] for each in formula[1:]]
    return list({id(each): each for values in found for each in values if is_input(each)}.values())


def in_jax(value: Any, bound: dict[int, Any]) -> Any:
    """`bound` has what stands for each input, by its id."""
    if not isinstance(value, tuple):
        return bound.get(id(value), value)
    name, *arguments = value
    function = FUNCTIONS.get(name) or getattr(jnp, name)
    return function(*(in_jax(each, bound) for each in arguments))


def with_dtype(value: Any, dtype: DType) -> Any:
    if isinstance(value, tuple):
        return tuple(with_dtype(each, dtype) for each in value)
    return value.astype(dtype) if is_input(value) else value


def pulled_back(function: Callable[..., Any], cotangent: Array) -> Callable[..., Any]:
    return lambda *inputs: jax.vjp(function, *inputs)[1](cotangent)


def end_to_end(function: Callable[..., Any]) -> Callable[..., Any]:
    return lambda *inputs: jnp.concatenate(function(*inputs), axis=None)


def gradients(formula: Formula, order: int) -> Iterator[tuple[Formula, Any]]:
    """For each order, the call that asks weft for the gradients, and JAX's. Each is of a random projection."""
    inputs = inputs_of(formula)

    def evaluate(*arguments):
        return in_jax(formula, dict(zip(map(id, inputs), arguments, strict=True)))

    function: Callable[..., Any] = evaluate
    result = formula
    for _ in range(order):
        cotangent = uniform(*jax.eval_shape(function, *inputs).shape, low=0.5, high=2)
        call = ("vjp", result, cotangent, ("list", *inputs))
        function = pulled_back(function, cotangent)
        yield call, jax.jit(function)(*inputs)
        result, function = ("concat", call, None), end_to_end(function)


def near(reference: Array, dtype: DType) -> Near:
    largest = np.max(np.abs(reference), where=np.isfinite(reference), initial=1)
    return Near(dtype, reference, float(16 * np.finfo(dtype).eps * largest))


def case_of(call: Formula, references: Any, dtype: DType) -> Case:
    return Case(call[0], with_dtype(call[1:], dtype), [near(np.asarray(each), dtype) for each in references])


def main() -> None:
    suites = [suite for suite in SUITES if suite.__name__ in sys.argv[2:] or not sys.argv[2:]]
    if len(sys.argv) < 2 or len(suites) < len(sys.argv[2:]):
        sys.exit(f"{__doc__}Suites: {' '.join(suite.__name__ for suite in SUITES)}")
    driver = Path(sys.argv[1]).resolve()
    np.seterr(invalid="ignore")  # Some slopes are infinite.
    faults = 0
    for suite in suites:
        start = time.perf_counter()
        expected = [pair for formula in suite() for pair in gradients(formula, SUITES[suite])]
        single, double = ([case_of(*pair, dtype) for pair in expected] for dtype in (FLOAT32, FLOAT64))
        # The random programs already tie the kernels for float64 to the interpreter.
        count = run(driver, "interpreter", [single, double]) + run(driver, "jit", [single])
        print(f"{suite.__name__}: {count} of {3 * len(expected)} failed, in {time.perf_counter() - start:.1f} s")
        faults += count
    sys.exit(1 if faults else 0)


if __name__ == "__main__":
    main()
