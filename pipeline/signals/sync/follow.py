"""Following the beacon through one unbroken stretch of a stream, with as little reading as will do."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from pulsebooth.pipeline.core.stream import Array
from pulsebooth.pipeline.signals.sync.fit import MAX_DELAY_S, Fit, Sighting, fit_delay
from pulsebooth.pipeline.signals.sync.light import Trace
from pulsebooth.pipeline.signals.sync.regression import Sensor
from pulsebooth.pipeline.signals.sync.tone import MARGIN_S, hear

PROBES = 8
ROUNDS = (12, 16, 16, 16)
"""How many further edges a camera is read at, each round aiming better than the one before."""
GOOD_S = 60e-6  # a bound that is not worth another round


@dataclass(frozen=True, slots=True)
class Stretch:
    """A span of a stream's time in which neither it nor the beacon restarted, and the edges due in it."""

    span_s: tuple[float, float]
    edges_s: Array
    on: Array
    slack_s: float
    beacon_rate: float = 1.0

    def spread(self, count: int) -> Array:
        """The indices of up to `count` edges, evenly from first to last."""
        return np.linspace(0, len(self.edges_s) - 1, min(count, len(self.edges_s))).round().astype(int)

    def convincing(self, fit: Fit | None) -> Fit | None:
        """The fit, unless it has as few edges as a blinking lamp or a voice may match by chance."""
        clear = int(np.sum((self.edges_s > self.span_s[0] + 0.5) & (self.edges_s < self.span_s[1] - 0.5)))
        return fit if fit and fit.used >= min(clear, 2 + clear / 5, 6) else None


def follow_light(trace: Trace, stretch: Stretch, shown_s: Array, *, every_edge: bool) -> Fit | None:
    """Fit a camera. `shown_s` are the times of edges at which the beacon is known not to be covered."""
    edges_s, film = stretch.edges_s, trace.film
    tried: dict[int, Sighting | None] = {}

    def look(edge: int, delay_s: float) -> Sighting | None:
        edge_s, on = float(edges_s[edge]), bool(stretch.on[edge])
        tried[edge] = trace.sight(edge_s, on, edge_s + delay_s, 0) or trace.sight(
            edge_s, on, edge_s, MAX_DELAY_S
        )
        return tried[edge]

    def fitted() -> Fit | None:
        return fit_delay([s for s in tried.values() if s], stretch.span_s, stretch.slack_s, film.sensor)

    probes = np.flatnonzero(np.isin(edges_s, shown_s))
    delay_s = 0.0
    for edge in probes if len(probes) >= PROBES / 2 else np.union1d(probes, stretch.spread(PROBES)):
        if seen := look(int(edge), delay_s):
            delay_s = (seen.early_s + seen.late_s) / 2 - seen.edge_s
    fit = fitted()
    for count in (len(edges_s),) if every_edge else ROUNDS:
        untried = np.setdiff1d(np.arange(len(edges_s)), list(tried))
        if not fit or not len(untried) or (fit.bound_s < GOOD_S and len(tried) > 3 * PROBES):
            break
        delays_s = fit.delay_at(edges_s)
        after = np.searchsorted(film.t_s, edges_s + delays_s).clip(1, len(film.t_s) - 1)
        # An edge says most when it falls inside an exposure.
        off_s = np.abs(film.t_s[[after - 1, after]] - edges_s - delays_s).min(0)
        for group in np.array_split(untried, min(count, len(untried))):
            for edge in group[off_s[group].argsort()][:2]:
                if look(int(edge), delays_s[edge]):
                    break
        fit = fitted()
    return stretch.convincing(fit)


def follow_tone(
    sound_from: Callable[[float, float], tuple[float, Array]], rate_hz: float, stretch: Stretch
) -> Fit | None:
    """Fit a microphone. `sound_from(start_s, stop_s)` gives the time of the first frame, and the sound."""

    def listen(edges: Array, delays_s: Array, reach_s: float) -> Fit | None:
        seen = []
        for edge_s, delay_s in zip(stretch.edges_s[edges], delays_s, strict=True):
            first_s, sound = sound_from(*(edge_s + delay_s + np.array([-1, 1]) * (reach_s + MARGIN_S)))
            if len(sound) and (heard := hear(sound, rate_hz, stretch.beacon_rate)):
                at_s = first_s + heard[0]
                seen.append(Sighting(edge_s, True, at_s, at_s, at_s, heard[1]))
        return fit_delay(seen, stretch.span_s, stretch.slack_s, Sensor(0, True))

    probes = stretch.spread(3 * PROBES)
    fit = stretch.convincing(listen(probes, np.zeros(len(probes)), MAX_DELAY_S))
    if not fit:
        return None
    closer = listen(np.arange(len(stretch.edges_s)), fit.delay_at(stretch.edges_s), 0.01 + fit.bound_s)
    return closer or fit
