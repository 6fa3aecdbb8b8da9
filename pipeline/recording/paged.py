"""A column that stays on disk, so that a long take needs no more memory than a short one."""

from bisect import bisect_left, bisect_right
from collections.abc import Callable, Iterator, Sequence
from itertools import count
from threading import Lock

import numpy as np
from cachetools import LRUCache, cachedmethod

from pulsebooth.pipeline.core.stream import Array

_KEPT_BYTES = 16 * 2**20
# One store for all columns of all takes. Early takes have some huge pages, which must still fit side by side.
_PAGES = LRUCache[object, Array](_KEPT_BYTES, lambda page: min(page.nbytes + 1024, _KEPT_BYTES // 4))
_LOCK, _KEYS = Lock(), count()


class Paged:
    """One value for each row, made a page at a time by `load`. Safe from several threads.

    Page n holds the rows from `bounds[n]` up to `bounds[n + 1]`. There is at least one, which may be empty.
    """

    def __init__(self, bounds: Sequence[int], load: Callable[[int], Array]) -> None:
        self.bounds, self._numbers = bounds, range(len(bounds) - 1)
        self._load, self._key = load, next(_KEYS)
        self._firsts: dict[int, float] = {}

    def __len__(self) -> int:
        return self.bounds[-1]

    def __getitem__(self, rows: slice) -> Array:
        start, stop, _ = rows.indices(len(self))
        numbers = range(self._number_of(start), self._number_of(max(start, stop - 1)) + 1)
        return np.concatenate(
            [self.page(n)[max(0, start - self.bounds[n]) : max(0, stop - self.bounds[n])] for n in numbers]
        )

    @cachedmethod(lambda _: _PAGES, lambda self, number: (self._key, number), lambda _: _LOCK)
    def page(self, number: int) -> Array:
        return self._load(number)

    def pages(self) -> Iterator[Array]:
        return map(self.page, self._numbers)

    def at(self, row: int) -> float:
        """The number in one row. A negative row counts from the end."""
        number = self._number_of(row := range(len(self))[row])
        return float(self.page(number)[row - self.bounds[number]])

    # The rest is for values that rise, such as times.

    def search(self, value: float) -> int:
        """The first row that is not below `value`."""
        number = bisect_left(self._numbers, value, 1, key=self._first_of) - 1
        return self.bounds[number] + int(np.searchsorted(self.page(number), value))

    def between(self, low: float, high: float) -> slice:
        """The rows from `low` up to, but without, `high`."""
        return slice(self.search(low), self.search(high))

    def around(self, low: float, high: float) -> slice:
        """The rows between two values, and one more on each side."""
        return slice(max(0, self.search(low) - 1), self.search(high) + 1)

    def nearest(self, values: Array) -> tuple[Array, Array]:
        """The nearest row to each of some values that lie close together, and how far off it is."""
        rows = self.around(values.min(), values.max())
        if not len(near := self[rows]):
            return np.full(len(values), -1), np.full(len(values), np.inf)
        places = np.searchsorted((near[1:] + near[:-1]) / 2, values)
        return rows.start + places, np.abs(near[places] - values)

    def _first_of(self, number: int) -> float:
        if number not in self._firsts:
            self._firsts[number] = float(self.page(number)[0])
        return self._firsts[number]

    def _number_of(self, row: int) -> int:
        return min(bisect_right(self.bounds, row) - 1, self._numbers[-1])
