"""Where the work runs: processes on this machine, or a Dask cluster. Both are one `Executor`."""

import multiprocessing
import os
import signal
import threading
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import BrokenExecutor, Executor, ProcessPoolExecutor, as_completed
from contextlib import contextmanager

from pulsebooth.pipeline.core.errors import PulseboothError
from pulsebooth.pipeline.core.extras import require_extra
from pulsebooth.pipeline.core.progress import Progress

CONNECT_TIMEOUT_S = 10
_RESUME = "Run the command again: finished recordings are kept."


@contextmanager
def workers(jobs: int | None = None, scheduler: str | None = None) -> Iterator[Executor]:
    """A cluster's workers need Pulsebooth, and must see the files under the same paths."""
    if scheduler:
        with _cluster(scheduler) as executor:
            yield executor
        return
    jobs = jobs or min(os.process_cpu_count() or 1, 61)  # Windows cannot wait on more.
    pool = ProcessPoolExecutor(jobs, multiprocessing.get_context("spawn"), _start_worker)
    try:
        yield pool
    except BrokenExecutor:
        raise PulseboothError(
            f"A worker died, perhaps for want of memory. Try fewer --jobs. {_RESUME}"
        ) from None
    finally:
        pool.shutdown(cancel_futures=True)


def _start_worker() -> None:
    def die_with_parent() -> None:
        # The window kills the command when an interview begins, and needs the cores back at once.
        if parent := multiprocessing.parent_process():
            parent.join()
            os._exit(1)

    threading.Thread(target=die_with_parent, daemon=True).start()
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    os.environ.update(OPENBLAS_NUM_THREADS="1", OMP_NUM_THREADS="1")  # NumPy is not loaded yet.


@contextmanager
def _cluster(address: str) -> Iterator[Executor]:
    require_extra("distributed")
    from distributed import Client, KilledWorker

    try:
        client = Client(address, timeout=CONNECT_TIMEOUT_S, set_as_default=False)
    except OSError, ValueError:
        raise PulseboothError(
            f"No Dask scheduler answers at {address}. Start it, and write its address like tcp://host:8786."
        ) from None
    with client:
        if not client.nthreads():
            raise PulseboothError(f"The Dask scheduler at {address} has no workers. Start at least one.")
        try:
            yield client.get_executor(pure=False)
        except KilledWorker:
            raise PulseboothError(f"Dask workers keep dying. Give them more memory. {_RESUME}") from None


def run_all[Result](
    executor: Executor, tasks: Sequence[Callable[[], Result]], progress: Progress
) -> list[Result]:
    """The results in the order of `tasks`, which must be picklable."""
    futures = [executor.submit(task) for task in tasks]
    progress(0, len(futures))
    for done, future in enumerate(as_completed(futures), 1):
        future.result()
        progress(done, len(futures))
    return [future.result() for future in futures]
