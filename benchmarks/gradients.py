"""The workloads that run forward and backward, and the training step.

NAME_grad has the formula and the inputs of NAME, and then a cotangent of the result's shape, unless the result is a
scalar loss. It gives the result, and the vector-Jacobian product for each float input.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
import training
import workloads
from workloads import Array, Formula, Shape, Workload, normal


@dataclass
class GradientWorkload(Workload):
    """`run` and `library` are the forward pass, which each peer differentiates in its own way."""

    has_cotangent: bool = True

    def split(self, arguments: Sequence[Array]) -> tuple[Sequence[Array], Array | None]:
        return (arguments[:-1], arguments[-1]) if self.has_cotangent else (arguments, None)

    def with_torch_gradients(self, forward: Formula) -> Formula:
        import torch

        def run(*arguments: Array) -> tuple[Array, ...]:
            inputs, cotangent = self.split(arguments)
            floats = [each.requires_grad_() for each in inputs if each.is_floating_point()]
            result = forward(*inputs)
            # Unlike backward(), this adds nothing to the gradients of an earlier call.
            return result.detach(), *torch.autograd.grad(result, floats, cotangent)

        return run

    def with_jax_gradients(self, forward: Formula) -> Formula:
        import jax

        def run(*arguments: Array) -> tuple[Array, ...]:
            inputs, cotangent = self.split(arguments)
            result, pull_back = jax.vjp(forward, *inputs)
            gradients = pull_back(jax.numpy.ones_like(result) if cotangent is None else cotangent)
            return result, *(gradient for gradient in gradients if gradient.dtype != jax.dtypes.float0)

        return run


def differentiate(name: str, result_shape: Callable[..., Shape] | None) -> GradientWorkload:
    """`result_shape` takes the inputs, and is None for a loss."""
    forward = workloads.WORKLOADS[name]

    def inputs(rng: np.random.Generator) -> list[Array]:
        arrays = forward.inputs(rng)
        return arrays + normal(result_shape(*arrays))(rng) if result_shape else arrays

    return GradientWorkload(f"{name}_grad", "gradient", inputs, forward.run, forward.library, result_shape is not None)


WORKLOADS: dict[str, Workload] = {
    load.name: load
    for load in [
        differentiate("bias_gelu", lambda x, b: x.shape),
        differentiate("softmax", lambda x: x.shape),
        differentiate("layer_norm", lambda x, gain, bias: x.shape),
        differentiate("cross_entropy", None),
        differentiate("nbody", lambda position, mass: position.shape),
        differentiate("harris", lambda image: image[2:-2, 2:-2].shape),
        differentiate("dense_gelu", lambda x, w, b: (len(x), len(b))),
        differentiate("attention", lambda q, k, v: q.shape),
        training.STEP,
    ]
}
