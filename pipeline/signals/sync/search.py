"""Finding the pattern in film with no serial log to say when the edges were."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from pulsebooth.pipeline.core.beacon import CYCLE_S, edge_time_s, last_edge
from pulsebooth.pipeline.core.stream import Array
from pulsebooth.pipeline.signals.sync.light import (
    Film,
    Spot,
    Trace,
    find_spots,
    sample_changes,
    shrink,
    shrinking_step,
)

REACH_S = 1.0  # under half the shortest time between edges
MAX_RATE_ERROR = 0.012
PHASE_STEP_S = 0.25


@dataclass(frozen=True, slots=True)
class Match:
    """Film time `t` is pattern time `phase_s + rate * t`, to about a frame."""

    phase_s: float
    rate: float
    spot: Spot

    def edges(self, t_s: Array) -> tuple[Array, Array]:
        """The film time of every edge between the ends of `t_s`, and whether it turns the lights on."""
        return _edges(self.phase_s, self.rate, t_s)


def _edges(phase_s: float, rate: float, t_s: Array) -> tuple[Array, Array]:
    first, last = last_edge(phase_s + rate * t_s[[0, -1]])
    numbers = np.arange(first + 1, last + 1)
    return (edge_time_s(numbers) - phase_s) / rate, numbers % 2 == 0


def search(film: Film, length_s: float, every_s: float) -> Match | None:
    """Look for the beacon in frames `every_s` apart in the first `length_s`. It takes three edges."""
    wanted_s = np.arange(film.t_s[0], min(film.t_s[-1], film.t_s[0] + length_s) + every_s, every_s)
    rows = np.unique([film.row_at(t_s) for t_s in wanted_s])
    t_s = film.t_s[rows]
    if t_s[-1] - t_s[0] < edge_time_s(2) or len(rows) < 6:
        return None
    step = shrinking_step(film.frame(0).shape, 512)
    pictures = np.stack([shrink(film.frame(row), step) for row in rows])
    for phase_s, sign in _likely_phases(t_s, pictures.reshape(len(rows), -1), max(1, round(0.75 / every_s))):
        edges_s, on = _edges(phase_s, 1, t_s + np.linspace(-0.3, 0.3, len(t_s)))
        if len(edges_s) < 3:
            continue
        changes, spot_step, _ = sample_changes(film, edges_s, on)
        for spot in find_spots(changes, spot_step, sign < 0):
            x, y, width, height = spot.box
            inside = pictures[:, y // step : -(-(y + height) // step), x // step : -(-(x + width) // step)]
            if not inside.size:
                continue
            levels = inside.sum((1, 2)) * step**2 / (width * height * spot.contrast)
            match, found_s = refine(Trace(film, spot), Match(phase_s, 1, spot), edges_s, on)
            if _convincing(match, found_s, t_s, levels):
                return match
    return None


def _likely_phases(t_s: Array, pixels: Array, lag: int) -> Iterator[tuple[float, int]]:
    """The phases whose changes some pixel follows best: first as a light, then as a cold shutter."""
    phases_s = np.arange(0, CYCLE_S, PHASE_STEP_S)
    lit = (last_edge(phases_s[:, None] + t_s) % 2 == 0).astype(np.float32)
    wanted, changes = lit[:, lag:] - lit[:, :-lag], pixels[lag:] - pixels[:-lag]
    noise = 2 * np.median(np.abs(changes[:, ::17])) + 0.25
    changes /= np.sqrt(np.einsum("tp,tp->p", changes, changes) + len(changes) * noise**2)
    likeness = wanted @ changes / np.sqrt(np.sum(wanted**2, 1, keepdims=True) + 1e-9)
    for sign, best in ((1, likeness.max(1)), (-1, -likeness.min(1))):
        for _ in range(4):
            if best.max() < 0.5:
                break
            phase_s = float(phases_s[best.argmax()])
            yield phase_s, sign
            best[np.abs((phases_s - phase_s + 1) % CYCLE_S - 1) < 1] = 0


def refine(trace: Trace, match: Match, edges_s: Array, on: Array) -> tuple[Match, Array]:
    """Correct a rough match by where its edges really show. Also gives the times of those that agree."""
    seen = [s for t_s, up in zip(edges_s, on, strict=True) if (s := trace.sight(t_s, up, t_s, REACH_S))]
    if len(seen) < 3:
        return match, np.empty(0)
    early_s, late_s, edge_s = np.array([(s.early_s, s.late_s, s.edge_s) for s in seen]).T
    t_s, pattern_s = (early_s + late_s) / 2, match.phase_s + match.rate * edge_s
    apart_s = t_s[:, None] - t_s
    np.fill_diagonal(apart_s, np.nan)
    rate = float(np.median(np.nanmedian((pattern_s[:, None] - pattern_s) / apart_s, 1)))
    phase_s = float(np.median(pattern_s - rate * t_s))
    agree = np.abs(phase_s + rate * t_s - pattern_s) < 1.2 * (late_s - early_s) + 0.01
    plausible = abs(rate - 1) < MAX_RATE_ERROR + trace.film.period_s / np.ptp(t_s)
    return Match(phase_s, rate, match.spot), t_s[agree & plausible]


def _convincing(match: Match, found_s: Array, t_s: Array, levels: Array) -> bool:
    """Any blinking lamp fits a few edges, but it also switches when the beacon would not."""
    if len(found_s) < 3:
        return False
    edges_s, _ = match.edges(t_s + np.linspace(-0.5, 0.5, len(t_s)))
    switched = np.flatnonzero(np.abs(np.abs(np.diff(levels)) - 1) < 0.4)
    strays = sum(not ((edges_s > t_s[i] - 0.2) & (edges_s < t_s[i + 1] + 0.2)).any() for i in switched)
    missed = len(match.edges(t_s + np.linspace(0.5, -0.5, len(t_s)))[0]) > len(found_s)
    return len(found_s) >= 3 + max(strays / 2, missed)
