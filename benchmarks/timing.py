"""Timing, test data and Markdown output, shared by the benchmarks."""

import time
import tracemalloc
from statistics import median
from typing import Any, NamedTuple

import numpy as np

MAX_REPEATS = 15


class Timing(NamedTuple):
    """A function's median time, and the result of its last call."""

    seconds: float
    result: Any


def time_functions(*functions, budget_seconds=1.5):
    """Call each of `functions` repeatedly, and return a Timing for each: its median seconds and its last result.

    The calls are interleaved and have no arguments. Each function runs `MAX_REPEATS` times, or until its own calls have
    used `budget_seconds`.
    """
    durations = [[] for _ in functions]
    results = [None for _ in functions]
    for _ in range(MAX_REPEATS):
        for index, function in enumerate(functions):
            if sum(durations[index]) < budget_seconds:
                start_time = time.perf_counter()
                results[index] = function()
                durations[index].append(time.perf_counter() - start_time)
    return [Timing(median(seconds), result) for seconds, result in zip(durations, results, strict=True)]


def measure_peak_allocation(function):
    """Call `function`, and return the peak number of bytes that it had allocated."""
    tracemalloc.start()
    function()
    _, peak_bytes = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    return peak_bytes


def generate_gaussians(n, d, seed=2027):
    """Return X of shape (n, d) and y of ±1, from two Gaussian classes with means ±1/√d in every coordinate."""
    rng = np.random.default_rng(seed)
    y = rng.choice([-1.0, 1.0], n)
    X = rng.normal(size=(n, d)) + y[:, None] / np.sqrt(d)
    return X, y


def format_duration(seconds):
    """Return `seconds` with three significant digits: in ms below one second, otherwise in s."""
    if seconds < 0.9995:  # anything longer would round to 1000 ms
        return f"{1000 * seconds:.3g} ms"
    return f"{seconds:.3g} s"


def format_ratio(value):
    """Return `value` followed by ×, with two decimals below 2, one below 20, and otherwise none."""
    if value >= 20:
        return f"{value:,.0f}×"
    if value >= 2:
        return f"{value:.1f}×"
    return f"{value:.2f}×"


def print_header(*columns):
    """Print a blank line, then the heading row and the separator row of a Markdown table."""
    print()
    print_row(*columns)
    print("|---" * len(columns) + "|", flush=True)


def print_row(*cells):
    """Print `cells` as one row of a Markdown table."""
    print(f"| {' | '.join(map(str, cells))} |", flush=True)
