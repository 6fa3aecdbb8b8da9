"""Making a sequence's next items on another thread, such as decoding frames while earlier ones are used."""

import os
from collections import deque
from collections.abc import Callable, Generator, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from itertools import count, islice
from typing import TypeVar

Item = TypeVar("Item")
Given = TypeVar("Given")

_BATCH, _BATCHES_AHEAD = 4, 3
_THREADS = min(4, os.cpu_count() or 1)


def read_ahead(items: Iterator[Item]) -> Generator[Item, None, None]:
    """The same items, a few of them made in advance. Close it before closing their source."""
    yield from _in_order((lambda: list(islice(items, _BATCH)) for _ in count()), 1, _BATCHES_AHEAD)


def read_in_parallel(
    read: Callable[[int, int], Iterable[Item]], total: int, span: int
) -> Generator[Item, None, None]:
    """Items 0 up to `total` in order, where `read(start, stop)` can run on several threads at once."""

    def span_from(start: int) -> list[Item]:
        return list(read(start, min(start + span, total)))

    spans = (partial(span_from, start) for start in range(0, total, span))
    yield from _in_order(spans, _THREADS, _THREADS + 1)


def map_in_parallel(work: Callable[[Given], Item], given: Iterator[Given]) -> Iterator[Item]:
    """Like `map`, on several threads. Only a few of `given` are taken in advance."""

    def one(each: Given) -> list[Item]:
        return [work(each)]

    return _in_order((partial(one, each) for each in given), _THREADS, 2 * _THREADS)


def _in_order(batches: Iterator[Callable[[], list[Item]]], threads: int, ahead: int) -> Iterator[Item]:
    """The items of each batch, until the batches run out or one is empty."""
    with ThreadPoolExecutor(threads) as pool:
        waiting = deque(map(pool.submit, islice(batches, ahead)))
        while waiting and (ready := waiting.popleft().result()):
            waiting.extend(map(pool.submit, islice(batches, 1)))
            yield from ready
