#!/usr/bin/env python3
"""Times the workloads on one peer and prints a JSON line for each.

usage: run_peers.py PEER [WORKLOAD...]      PEER: numpy torch torch-library inductor xla

Every result is checked before it is timed: against NumPy, or with gradients against PyTorch in float64. The allocator
is told to keep freed memory, so that no peer pays page faults for its outputs. The workload `-` reads names from
standard input, one to a line. The variable WORKLOADS names another module of workloads.
"""

import importlib
import json
import os
import sys
import tempfile
import time
from collections.abc import Callable, Sequence
from types import ModuleType
from typing import Any

import numpy as np
import training
from gradients import GradientWorkload
from timer import median_seconds
from workloads import Array, Formula, Workload

# The workload as the peer runs it, and what makes the peer's array from NumPy's.
Peer = tuple[Formula, Callable[[Array], Array]]

COMMON = "tanh exp log log1p sqrt sin cos atan2 amax sum mean argmin where moveaxis cumsum"
KEEP_MEMORY = {"MALLOC_MMAP_MAX_": "0", "MALLOC_TRIM_THRESHOLD_": str(1 << 34), "MALLOC_ARENA_MAX": "1"}


class Namespace:
    """A peer's module, plus the few functions that the peers spell differently."""

    def __init__(self, module: ModuleType, **extra: Any) -> None:
        self.__dict__.update({n: getattr(module, n) for n in COMMON.split()}, **extra)


def numpy_peer(load: Workload) -> Peer:
    from scipy.special import erf

    xp = Namespace(
        np,
        erf=erf,
        take_along_axis=np.take_along_axis,
        contiguous=np.ascontiguousarray,
        to_float32=lambda a: a.astype(np.float32),
    )
    return (lambda *a: load.run(xp, *a)), (lambda a: a)


def torch_forward(load: Workload, mode: str, is_on_gpu: bool = False) -> Formula:
    import torch

    xp = Namespace(
        torch,
        erf=torch.erf,
        take_along_axis=lambda a, i, axis: torch.gather(a, axis, i),
        contiguous=lambda a: a.contiguous(),
        to_float32=lambda a: a.float(),
        sort=lambda a: torch.sort(a, stable=True).values,
        add_at=lambda a, i, values: a.index_add(0, i, values),
    )
    if mode == "torch-library":
        library = load.library
        assert library
        return lambda *a: library(torch.nn.functional, *a)

    def run(*a: Array) -> Array:
        return load.run(xp, *a)

    if mode == "inductor":
        from torch._inductor.cpu_vec_isa import pick_vec_isa

        if is_on_gpu:  # There a process holds several workloads at once, and each must keep its code.
            run.__code__ = run.__code__.replace(co_name=load.name.replace(".", "_"))
        elif pick_vec_isa():
            torch.compiler.reset()
        else:
            sys.exit("Inductor would emit scalar code; conda-forge's build needs LD_PRELOAD=<prefix>/lib/libsleef.so")
        compiled: Formula = torch.compile(run, dynamic=False, fullgraph=True)
        return compiled
    return run


def torch_peer(load: Workload, mode: str) -> Peer:
    import torch

    if load is training.STEP:
        return training.TorchStep(is_fused=mode == "torch-library"), torch.from_numpy
    forward = torch_forward(load, mode)
    return load.with_torch_gradients(forward) if isinstance(load, GradientWorkload) else forward, torch.from_numpy


def xla_forward(load: Workload) -> Formula:
    import jax
    import jax.numpy as jnp

    jax.config.update("jax_enable_x64", True)
    xp = Namespace(
        jnp,
        erf=jax.scipy.special.erf,
        take_along_axis=jnp.take_along_axis,
        contiguous=lambda a: a,
        to_float32=lambda a: a.astype(jnp.float32),
        sort=jnp.sort,
        add_at=lambda a, i, values: a.at[i].add(values),
    )

    def forward(*a: Array) -> Array:
        return load.run(xp, *a)

    run: Formula = jax.jit(load.with_jax_gradients(forward) if isinstance(load, GradientWorkload) else forward)
    return run


def xla_peer(load: Workload) -> Peer:
    import jax
    import jax.numpy as jnp

    run = xla_forward(load)
    return (lambda *a: jax.block_until_ready(run(*a))), jnp.asarray


PEERS: dict[str, Callable[[Workload], Peer]] = {
    "numpy": numpy_peer,
    "torch": lambda load: torch_peer(load, "torch"),
    "torch-library": lambda load: torch_peer(load, "torch-library"),
    "inductor": lambda load: torch_peer(load, "inductor"),
    "xla": xla_peer,
}


def peers_of(load: Workload) -> set[str]:
    if load is training.STEP:
        return {"torch", "torch-library"}
    lacking = {"numpy": isinstance(load, GradientWorkload), "torch-library": load.library is None}
    return {name for name in PEERS if not lacking.get(name)}


def calls_before_check(load: Workload) -> int:
    return training.CHECKED_STEPS if load is training.STEP else 1


def reference(load: Workload, inputs: Sequence[Array]) -> Array:
    """NumPy's results. Where it has no way to them, PyTorch's in float64, rounded to the first input's dtype."""
    if "numpy" in peers_of(load):
        return numpy_peer(load)[0](*inputs)
    run, convert = torch_peer(load, "torch")
    arguments = [convert(a.astype(np.float64) if a.dtype.kind == "f" else a) for a in inputs]
    for _ in range(calls_before_check(load)):
        results = run(*arguments)
    return tuple(result.numpy().astype(inputs[0].dtype) for result in results)


def relative_error(got: Array, want: Array) -> float:
    pairs = zip(got, want, strict=True) if isinstance(want, tuple) else [(got, want)]
    # Python's max would pass over a NaN that is not first.
    return float(np.max([np.linalg.norm(np.asarray(g, np.float64) - w) / np.linalg.norm(w) for g, w in pairs]))


def measure(peer: str, load: Workload) -> None:
    if peer not in peers_of(load):
        return
    inputs = load.make_inputs()
    run, convert = PEERS[peer](load)
    arguments = [convert(a) for a in inputs]
    start = time.perf_counter()
    got = run(*arguments)
    first = time.perf_counter() - start
    for _ in range(calls_before_check(load) - 1):
        got = run(*arguments)
    error = relative_error(got, reference(load, inputs))
    if not error < 1e-3:
        sys.exit(f"{load.name}: {peer} differs from the reference by {error:.2g}")
    time.sleep(0.3)  # Lets the reference's threads go to sleep.
    seconds = median_seconds(lambda: run(*arguments))
    row = {"workload": load.name, "peer": peer, "seconds": seconds, "first_call": first, "error": error}
    print(json.dumps(row), flush=True)


def main() -> None:
    peer, *names = sys.argv[1:] or [""]
    if peer not in PEERS:
        sys.exit(__doc__)
    if not KEEP_MEMORY.items() <= os.environ.items():
        env = {k: v for k, v in os.environ.items() if not k.startswith("OPENBLAS_")}
        os.execve(sys.executable, [sys.executable, *sys.argv], env | KEEP_MEMORY)
    workloads = importlib.import_module(os.environ.get("WORKLOADS", "workloads")).WORKLOADS
    with tempfile.TemporaryDirectory() as cache:
        os.environ.setdefault("TORCHINDUCTOR_CACHE_DIR", cache)
        for name in map(str.strip, sys.stdin) if names == ["-"] else names or workloads:
            measure(peer, workloads[name])


if __name__ == "__main__":
    main()
