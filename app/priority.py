"""Giving way to the recorders."""

import sys

import psutil


def lower_priority(niceness: int) -> None:
    """It cannot be raised again. On Linux it holds for the main thread, and for what that starts later."""
    process = psutil.Process()
    if sys.platform == "win32":
        process.nice(psutil.BELOW_NORMAL_PRIORITY_CLASS)
    else:
        process.nice(min(19, process.nice() + niceness))
