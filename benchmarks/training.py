"""PyTorch's side of the training step of examples/train: forward, backward and Adam, on one batch."""

import numpy as np
from workloads import Array, Namespace, Workload

# As in the example and in training.cpp. The check of the results fails if they part.
BATCH, PIXELS, HIDDEN, CLASSES = 64, 64, 128, 10
LEARNING_RATE = 0.003
CHECKED_STEPS = 10  # One is too few: Adam's first step follows only the gradient's sign.


def batch_and_parameters(rng: np.random.Generator) -> list[Array]:
    arrays = [rng.random((BATCH, PIXELS), np.float32), rng.integers(0, CLASSES, BATCH)]
    for inputs, outputs in [(PIXELS, HIDDEN), (HIDDEN, CLASSES)]:
        weights = rng.normal(0, np.sqrt(2 / inputs), (inputs, outputs))
        arrays += [weights.astype(np.float32), np.zeros(outputs, np.float32)]
    return arrays


def network_loss(torch: Namespace, images: Array, labels: Array, *parameters: Array) -> Array:
    hidden_weights, hidden_bias, output_weights, output_bias = parameters
    hidden = torch.relu(torch.addmm(hidden_bias, images, hidden_weights))
    return torch.nn.functional.cross_entropy(torch.addmm(output_bias, hidden, output_weights), labels)


STEP = Workload("train_step", "training", batch_and_parameters, network_loss)


class TorchStep:
    """Each call takes one more step from the parameters of the first, and gives its loss and the new parameters."""

    def __init__(self, is_fused: bool) -> None:
        import torch

        self.torch = torch
        self.options = {"fused": True} if is_fused else {}
        self.parameters: list[Array] = []

    def __call__(self, images: Array, labels: Array, *initial: Array) -> tuple[Array, ...]:
        if not self.parameters:
            self.parameters = [each.clone().requires_grad_() for each in initial]
            self.values = [each.detach() for each in self.parameters]
            self.optimizer = self.torch.optim.Adam(self.parameters, LEARNING_RATE, **self.options)
        self.optimizer.zero_grad()
        loss = STEP.run(self.torch, images, labels, *self.parameters)
        loss.backward()
        self.optimizer.step()
        return loss.detach(), *self.values
