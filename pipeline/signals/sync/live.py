"""Whether each stream senses the beacon right now, judged from its ring once for each reported edge."""

from collections import deque
from collections.abc import Mapping
from dataclasses import dataclass
from math import isnan, nan
from typing import Literal

import numpy as np

from pulsebooth.pipeline.core.alignment import Box
from pulsebooth.pipeline.core.beacon import PERIODS_S
from pulsebooth.pipeline.core.clock import host_ns
from pulsebooth.pipeline.core.ring import Ring
from pulsebooth.pipeline.core.stream import FROZEN, Array
from pulsebooth.pipeline.signals.sync.fit import MAX_DELAY_S
from pulsebooth.pipeline.signals.sync.light import Film, Spot, Trace, change_across, find_spots
from pulsebooth.pipeline.signals.sync.tone import hear

AROUND_S = 0.8  # how much of each stream is needed on both sides of an edge
SILENT_S = max(PERIODS_S) + 2
AGREE_S = 0.08  # Arrival times are all that there is, and they jitter.
MISSES = 2  # One edge may be lost to a passing hand or a loud word.


@dataclass(frozen=True, slots=True)
class Lock:
    state: Literal["searching", "locked", "lost"] = "searching"
    box: Box | None = None  # where a camera last saw the beacon


class _Follower:
    """Locks when two edges in a row show with the same delay."""

    def __init__(self, ring: Ring) -> None:
        self.lock = Lock()
        self._ring = ring
        self._changes: deque[Array] = deque(maxlen=5)
        self._spots: list[Spot] = []
        self._delay_s = nan  # of the latest edge, if that showed
        self._missed = 0

    def check(self, edge_s: float, on: bool) -> None:
        ring = self._ring
        stamps = ring.stamps(ring.head - round(4 * (ring.spec.rate_hz or 1)))
        stamps = stamps[np.abs(stamps["host_ns"] / 1e9 - edge_s) < AROUND_S]
        delay_s = nan
        if len(stamps) >= 6:
            delay_s = (
                self._listen(stamps, edge_s) if ring.spec.kind == "audio" else self._look(stamps, edge_s, on)
            )
        agrees = abs(delay_s - self._delay_s) < AGREE_S + 1 / (ring.spec.rate_hz or 1)
        self._delay_s, self._missed = delay_s, self._missed + 1
        if agrees or (self.lock.state == "locked" and not isnan(delay_s)):
            self.lock, self._missed = Lock("locked", self._spots[0].box if self._spots else None), 0
        elif self._missed >= MISSES:
            self.lose()

    def lose(self) -> None:
        if self.lock.state == "locked":
            self.lock = Lock("lost", self.lock.box)

    def _listen(self, stamps: Array, edge_s: float) -> float:
        stamps, blocks = self._ring.read(int(stamps["seq"][0]), int(stamps["seq"][-1]) + 1)
        heard = hear(np.concatenate(blocks), self._ring.spec.audio_rate_hz) if len(blocks) else None
        if not heard:
            return nan
        started_s = stamps["host_ns"] / 1e9 - np.arange(len(stamps)) / (self._ring.spec.rate_hz or 1)
        return float(started_s.min() + heard[0] - edge_s)

    def _look(self, stamps: Array, edge_s: float, on: bool) -> float:
        def frame(row: int) -> Array:
            found = self._ring.peek(int(stamps["seq"][row]))
            return found[1] if found else self._ring.spec.new_sample()  # Overwritten: the edge is missed.

        film = Film.of(self._ring.spec, stamps["host_ns"] / 1e9, frame, stamps["flags"] & FROZEN != 0)

        def sight() -> float:
            for spot in self._spots:
                if seen := Trace(film, spot).sight(edge_s, on, edge_s, MAX_DELAY_S):
                    self._spots = [spot]
                    return seen.late_s - edge_s
            return nan

        delay_s = sight()
        if self.lock.state != "locked":
            change, step = change_across(film, edge_s - MAX_DELAY_S, edge_s + MAX_DELAY_S + 0.1, on)
            self._changes.append(change)
            if isnan(delay_s) and len(self._changes) >= 2:
                self._delay_s = nan  # It belongs to another spot.
                self._spots = list(find_spots(np.stack(self._changes), step, film.thermal))
                delay_s = sight()
        return delay_s


class BeaconLock:
    """Follows every camera and microphone among `rings`. With no beacon among them it has nothing to say."""

    def __init__(self, rings: Mapping[str, Ring]) -> None:
        self._beacon = next((ring for ring in rings.values() if ring.spec.kind == "beacon"), None)
        self._followers = {
            name: _Follower(ring)
            for name, ring in rings.items()
            if self._beacon and (ring.spec.pixel_format or ring.spec.kind == "audio")
        }
        self._checked_ns = 0

    def update(self, now_host_ns: int | None = None) -> dict[str, Lock]:
        """Each stream's lock. Between edges this reads nothing but the beacon's latest report."""
        if self._beacon and (report := self._beacon.peek(self._beacon.head - 1)):
            reported_ns = int(report[0]["host_ns"])
            age_s = ((now_host_ns or host_ns()) - reported_ns) / 1e9
            for follower in self._followers.values():
                if age_s > SILENT_S:
                    follower.lose()
                elif age_s > AROUND_S and reported_ns != self._checked_ns:
                    follower.check(reported_ns / 1e9, report[1]["edge"] % 2 == 0)
            self._checked_ns = reported_ns if age_s > AROUND_S else self._checked_ns
        return {name: follower.lock for name, follower in self._followers.items()}
