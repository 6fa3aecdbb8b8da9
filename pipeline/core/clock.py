"""The one clock that every process stamps with."""

import time


def host_ns() -> int:
    """Nanoseconds that all processes of this machine share and that wall-clock changes never move."""
    return time.perf_counter_ns()


def seconds_since(then_host_ns: int) -> float:
    return (host_ns() - then_host_ns) / 1e9
