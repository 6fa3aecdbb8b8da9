"""When the beacon's edges happened on the take's clock, which every stream is then fitted to."""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from pulsebooth.pipeline.core.beacon import PERIODS_S
from pulsebooth.pipeline.core.stream import FROZEN, Array, StreamSpec
from pulsebooth.pipeline.signals.sync.arrival import Run, runs_of, stamped_runs
from pulsebooth.pipeline.signals.sync.follow import Stretch
from pulsebooth.pipeline.signals.sync.light import Film, Trace
from pulsebooth.pipeline.signals.sync.search import refine, search

LONGEST_WAIT_S = max(PERIODS_S) / 2 + 1
RESTART_S = 0.2  # less than the beacon takes to start again
SEARCH_S, SEARCH_EVERY_S, SEARCH_EDGES = 40.0, 0.6, 12


@dataclass(frozen=True)
class Recorded:
    """One stream of a take, as alignment needs it."""

    spec: StreamSpec
    stamps: Array
    arrival_s: Array
    frame: Callable[[int], Array]
    sound: Callable[[int, int], Array]  # that many frames of sound from the start of that row's block

    @cached_property
    def runs(self) -> list[Run]:
        """On arrival times, less what is known of the way: a block's length, or the report's delay."""
        if self.spec.device.get("host_clock"):  # The stamps are on the host's clock already.
            return stamped_runs(self.stamps, self.arrival_s)
        known_s = self.spec.device.get("report_delay_us", 0) / 1e6
        if self.spec.kind == "audio":
            known_s = self.spec.shape[0] / self.spec.audio_rate_hz
        return runs_of(self.spec, self.stamps, self.arrival_s - known_s)

    def film(self, runs: list[Run]) -> Film:
        """The frames of consecutive runs."""
        first, stop = runs[0].rows.start, runs[-1].rows.stop
        frozen = self.stamps["flags"][first:stop] & FROZEN != 0
        t_s = np.concatenate([run.t_s for run in runs])
        return Film.of(self.spec, t_s, lambda row: self.frame(first + row), frozen)


Timeline = list[Stretch]
"""One stretch for each time that the beacon started, in order."""


def reported_timeline(beacon: Recorded) -> Timeline:
    runs = beacon.runs
    return [
        Stretch(
            (
                run.t_s[0] - (LONGEST_WAIT_S if run is runs[0] else RESTART_S / 2),
                run.t_s[-1] + (LONGEST_WAIT_S if run is runs[-1] else RESTART_S / 2),
            ),
            run.t_s,
            beacon.stamps["device_count"][run.rows.start : run.rows.stop] % 2 == 0,
            run.slack_s,
            run.nominal_s_per_tick / run.s_per_tick,
        )
        for run in runs
    ]


def filmed_timeline(camera: Recorded) -> Timeline:
    """With no serial log, the pattern as this camera saw it. Empty if its first seconds do not show one."""
    film = camera.film(camera.runs)
    match = search(film, SEARCH_S, SEARCH_EVERY_S)
    if not match:
        return []
    edges_s, on = match.edges(film.t_s)
    some = np.unique(np.linspace(0, len(edges_s) - 1, SEARCH_EDGES).round().astype(int))
    better, agreeing_s = refine(Trace(film, match.spot), match, edges_s[some], on[some])
    match = better if len(agreeing_s) >= len(some) / 2 else match
    span_s = film.t_s[0] - 1, film.t_s[-1] + 1
    return [Stretch(span_s, *match.edges(film.t_s), film.period_s, match.rate)]


def stretches(timeline: Timeline, run: Run) -> Iterator[Stretch]:
    """The parts of the timeline that the run overlaps by two edges or more."""
    for played in timeline:
        start_s, stop_s = max(played.span_s[0], run.t_s[0]), min(played.span_s[1], run.t_s[-1])
        due = (played.edges_s > start_s) & (played.edges_s < stop_s)
        if due.sum() >= 2:
            tilt = math.hypot(played.slack_s / np.ptp(played.edges_s), run.slack_s / np.ptp(run.t_s))
            slack_s = tilt * (stop_s - start_s)
            yield Stretch((start_s, stop_s), played.edges_s[due], played.on[due], slack_s, played.beacon_rate)
