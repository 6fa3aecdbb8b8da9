"""The processor time and peak memory of a function, in a process of its own."""

import multiprocessing
import re
import time
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path


def measure(work, *arguments) -> tuple[float, int]:
    """Seconds, without loading the function's module, and MB, with it."""
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        return pool.submit(_measured, work, arguments).result()


def _measured(work, arguments):
    start_s = time.process_time()
    work(*arguments)
    # `ru_maxrss` would start from the parent's.
    (peak_kib,) = re.findall(r"VmHWM:\s*(\d+)", Path("/proc/self/status").read_text("ascii"))
    return time.process_time() - start_s, round(int(peak_kib) * 1024 / 1e6)
