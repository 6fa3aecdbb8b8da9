"""Aligning a video from any camera that filmed the beacon, with no serial log."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from av.video.reformatter import VideoReformatter

from pulsebooth.pipeline.core.alignment import Box
from pulsebooth.pipeline.core.beacon import CYCLE_S
from pulsebooth.pipeline.core.errors import PulseboothError
from pulsebooth.pipeline.core.progress import Progress, silent
from pulsebooth.pipeline.core.stream import Array
from pulsebooth.pipeline.core.video import VideoFile
from pulsebooth.pipeline.signals.sync.fit import fit_delay
from pulsebooth.pipeline.signals.sync.light import Film, Spot, Trace, shrinking_step
from pulsebooth.pipeline.signals.sync.search import REACH_S, Match, refine, search

WINDOW_S, OVERLAP_S, EVERY_S = 60.0, 30.0, 0.25
WIDTH = 256


@dataclass(frozen=True, slots=True)
class VideoAlignment:
    """The middle of the exposure at video time `t` is pattern time `(phase_s + rate * t) % 81`."""

    phase_s: float
    rate: float
    error_ms: float  # a bound, from `first_edge_s` to `last_edge_s` at least
    edges_used: int
    edges_expected: int
    first_edge_s: float
    last_edge_s: float
    box: Box  # in the frame as stored, before any rotation


def align_video(path: Path, progress: Progress = silent) -> VideoAlignment:
    """Decode the video once, keeping small pictures only until the beacon is found in them."""
    with VideoFile(path) as video:
        step = shrinking_step((video.height, video.width), WIDTH)
        frames = _small_frames(video, step, progress)
        t_s: list[float] = []
        pictures: list[Array] = []
        match = None
        for shown_s, picture in frames:
            t_s.append(shown_s)
            pictures.append(picture)
            if shown_s - t_s[0] > WINDOW_S:
                if match := search(_film(t_s, pictures), WINDOW_S, EVERY_S):
                    break
                old = int(np.searchsorted(t_s, shown_s - OVERLAP_S))
                del t_s[:old], pictures[:old]
        else:
            match = search(_film(t_s, pictures), WINDOW_S, EVERY_S) if len(t_s) > 1 else None
        if match:
            x, y, width, height = match.spot.box
            pictures = [picture[y : y + height, x : x + width].mean(keepdims=True) for picture in pictures]
            for shown_s, picture in frames:
                t_s.append(shown_s)
                pictures.append(picture[y : y + height, x : x + width].mean(keepdims=True))
            box = x * step, y * step, width * step, height * step
            if result := _fit(_film(t_s, pictures), match, box):
                return result
    raise PulseboothError(
        f"No beacon was found in {path}. It needs at least 20 s from a steady camera with the light in view."
    )


def _small_frames(video: VideoFile, step: int, progress: Progress) -> Iterator[tuple[float, Array]]:
    """Each frame's time, and its brightness over squares of `step` pixels."""
    size = max(1, video.width // step), max(1, video.height // step)
    reformatter, grey, last_s = VideoReformatter(), None, -np.inf
    for shown_s, frame in video.frames():
        grey = grey or ("gray16le" if frame.format.components[0].bits > 8 else "gray")
        # Matroska rounds times to the millisecond, which is coarser than the edges can be timed.
        even_s = round(shown_s * video.rate_hz) / video.rate_hz
        shown_s = even_s if abs(even_s - shown_s) < 0.00051 else shown_s
        if shown_s > last_s:
            last_s = shown_s
            yield shown_s, reformatter.reformat(frame, *size, grey, interpolation="AREA").to_ndarray()
            progress(shown_s, video.duration_s)


def _film(t_s: list[float], pictures: list[Array]) -> Film:
    return Film(np.array(t_s), pictures.__getitem__, np.zeros(len(t_s), bool), float(np.median(np.diff(t_s))))


def _fit(levels: Film, match: Match, box: Box) -> VideoAlignment | None:
    trace = Trace(levels, Spot((0, 0, 1, 1), match.spot.contrast, 0, match.spot.shown))
    match, _ = refine(trace, match, *match.edges(levels.t_s))
    edges_s, on = match.edges(levels.t_s)
    seen = [
        trace.sight(t, up, t, 0) or trace.sight(t, up, t, REACH_S / 4)
        for t, up in zip(edges_s, on, strict=True)
    ]
    span_s = 0.0, float(levels.t_s[-1])
    slack_s = 2 * levels.period_s * span_s[1] / np.ptp(edges_s) / np.sqrt(len(edges_s))
    fit = fit_delay([sighting for sighting in seen if sighting], span_s, slack_s, levels.sensor)
    if not fit or fit.used < min(4, len(edges_s)):
        return None
    pattern_s = match.phase_s + match.rate * (fit.knots_s - fit.delay_s)
    rate, phase_s = np.polyfit(fit.knots_s, pattern_s, 1)
    wander_s = np.abs(phase_s + rate * fit.knots_s - pattern_s).max()
    used_s = [residual.t_s for residual in fit.residuals if residual.used]
    error_ms = round(float(fit.bound_s + wander_s) * 1e3, 3)
    return VideoAlignment(
        float(phase_s % CYCLE_S), float(rate), error_ms, len(used_s), len(edges_s), used_s[0], used_s[-1], box
    )
