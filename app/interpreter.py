"""Settings that make each of our processes start and end sooner."""

import atexit
import gc
import os


def tune() -> None:
    """Call it before the large imports."""
    # Our matrices are small and the other cores are busy, so a thread pool would only spin.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    # Searching the libraries' objects for cycles, as they load and again at exit, is a quarter of their cost.
    gc.set_threshold(20_000)
    atexit.register(gc.freeze)
