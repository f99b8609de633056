"""The peers on a GPU, in a process that compiles its share of the workloads and later times them."""

import os
import shutil
import sys
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path

import files
from files import as_tuple
from gpu_workloads import WORKLOADS, is_in_bfloat16
from run_peers import torch_forward, xla_forward
from timer import median_seconds
from workloads import Array, Workload

PEERS = ("torch", "torch-library", "inductor", "xla")
SECONDS_EACH = 0.1


@dataclass
class Prepared:
    expected: tuple[Array, ...]
    timers: dict[str, Callable[[], float]] = field(default_factory=dict)


prepared: dict[str, Prepared] = {}


def check(name: str, results: list[Array]) -> None:
    """Raises ValueError unless PyTorch's tensors are near the expected ones."""
    import torch

    # Each step of a formula rounds to bfloat16's 8 bits, and a softmax magnifies that.
    tolerance = 3e-2 if is_in_bfloat16(name) else files.TOLERANCE
    for got, want in zip(results, prepared[name].expected, strict=True):
        if got.shape != want.shape:
            raise ValueError(f"the shape is {tuple(got.shape)}, and should be {tuple(want.shape)}")
        error = float(torch.linalg.norm(got.to(want.device).double() - want) / torch.linalg.norm(want.double()))
        if not error < tolerance:
            raise ValueError(f"it differs from the reference by {error:.2g}")


def torch_timer(load: Workload, peer: str, arguments: list[Array]) -> Callable[[], float]:
    import torch

    is_on_gpu = arguments[0].is_cuda
    run = torch_forward(load, peer, is_on_gpu=True)
    check(load.name, list(as_tuple(run(*arguments))))
    wait = torch.cuda.synchronize if is_on_gpu else lambda: None
    return lambda: median_seconds(lambda: run(*arguments), SECONDS_EACH, wait)


def xla_timer(load: Workload, arguments: list[Array]) -> Callable[[], float]:
    import jax
    import torch

    jax.config.update("jax_default_matmul_precision", "highest")  # Not TF32, which the others do not use either.
    run = xla_forward(load)
    shared = [jax.dlpack.from_dlpack(argument) for argument in arguments]
    last = [jax.block_until_ready(run(*shared))]
    check(load.name, [torch.from_dlpack(result) for result in as_tuple(last[0])])

    def call() -> None:
        last[0] = run(*shared)

    return lambda: median_seconds(call, SECONDS_EACH, lambda: jax.block_until_ready(last[0]))


def prepare(name: str, folder: Path, peers: list[str], device: str) -> None:
    """Writes weft's inputs, and compiles and checks each peer. The reference is PyTorch's, op by op."""
    os.environ.update(XLA_PYTHON_CLIENT_PREALLOCATE="false", TORCHINDUCTOR_COMPILE_THREADS="1")
    import torch

    load = WORKLOADS[name]
    inputs = load.make_inputs()
    files.write_inputs(folder / name, inputs)
    arguments = [torch.from_numpy(array).to(device) for array in inputs]
    if is_in_bfloat16(name):
        arguments = [argument.bfloat16() for argument in arguments]
    wide = [argument.float() if argument.dtype == torch.bfloat16 else argument for argument in arguments]
    prepared[name] = Prepared(as_tuple(torch_forward(load, "torch")(*wide)))
    for peer in peers:
        if peer == "torch-library" and load.library is None:
            continue
        try:
            timer = xla_timer(load, arguments) if peer == "xla" else torch_timer(load, peer, arguments)
            prepared[name].timers[peer] = timer
        except Exception as error:  # Whatever a peer throws, the others still count.
            print(f"{name}: {peer} is left out: {str(error)[:300]}", file=sys.stderr)
    torch.cuda.empty_cache()


def measure(name: str, folder: Path) -> dict[str, float]:
    """Checks the results that weft has saved, and returns each peer's seconds."""
    import torch

    try:
        check(name, [torch.from_numpy(result) for result in files.read_arrays(folder / name, "result")])
        return {peer: timer() for peer, timer in prepared[name].timers.items()}
    finally:
        del prepared[name]
        torch.cuda.empty_cache()
        shutil.rmtree(folder / name)
