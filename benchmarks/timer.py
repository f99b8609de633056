"""The timer of all Python code, by the method of program/measure.hpp, and the order in which contenders run."""

import random
import statistics
import time
from collections.abc import Callable, Iterable
from typing import TypeVar

T = TypeVar("T")


def seconds_of(call: Callable[[], object], calls: int = 1, wait: Callable[[], object] = lambda: None) -> float:
    """The mean time of that many calls in a row, with one `wait` for a GPU."""
    start = time.perf_counter()
    for _ in range(calls):
        call()
    wait()
    return (time.perf_counter() - start) / calls


def median_seconds(call: Callable[[], object], budget: float = 0.7, wait: Callable[[], object] = lambda: None) -> float:
    """The median of samples of about 5 ms, taken for that long, and at least five."""
    calls = max(1, int(0.005 / min(seconds_of(call, 1, wait), seconds_of(call, 1, wait))))
    samples: list[float] = []
    end = time.perf_counter() + budget
    while len(samples) < 5 or time.perf_counter() < end:
        samples.append(seconds_of(call, calls, wait))
    return statistics.median(samples)


def take_turns(names: Iterable[str], measure: Callable[[str], T], rounds: int) -> dict[str, list[T]]:
    """Measures each once in a round, in a random order, so that a slow spell of the machine falls on all alike."""
    results: dict[str, list[T]] = {name: [] for name in names}
    for _ in range(rounds):
        for name in random.sample(list(results), len(results)):
            results[name].append(measure(name))
    return results


def medians(names: Iterable[str], measure: Callable[[str], float], rounds: int) -> dict[str, float]:
    return {name: statistics.median(times) for name, times in take_turns(names, measure, rounds).items()}
