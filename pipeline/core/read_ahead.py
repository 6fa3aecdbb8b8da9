"""Making a sequence's next items on another thread, such as decoding frames while earlier ones are used."""

import os
from collections.abc import Callable, Generator, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from itertools import count, islice, takewhile

_BATCH, _BATCHES_AHEAD = 4, 3
_THREADS = min(4, os.process_cpu_count() or 1)


def read_ahead[Item](items: Iterator[Item]) -> Generator[Item]:
    """The same items, a few of them made in advance. Close it before closing their source."""
    with ThreadPoolExecutor(1) as pool:
        batches = pool.map(lambda _: list(islice(items, _BATCH)), count(), buffersize=_BATCHES_AHEAD)
        for batch in takewhile(bool, batches):
            yield from batch


def read_in_parallel[Item](
    read: Callable[[int, int], Iterable[Item]], total: int, span: int
) -> Generator[Item]:
    """Items 0 up to `total` in order, where `read(start, stop)` can run on several threads at once."""

    def span_from(start: int) -> list[Item]:
        return list(read(start, min(start + span, total)))

    with ThreadPoolExecutor(_THREADS) as pool:
        for items in pool.map(span_from, range(0, total, span), buffersize=_THREADS + 1):
            yield from items


def map_in_parallel[Given, Item](work: Callable[[Given], Item], given: Iterator[Given]) -> Iterator[Item]:
    """Like `map`, on several threads. Only a few of `given` are taken in advance."""
    with ThreadPoolExecutor(_THREADS) as pool:
        yield from pool.map(work, given, buffersize=2 * _THREADS)
