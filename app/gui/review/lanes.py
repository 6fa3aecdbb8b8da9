"""What the timeline plots for a take: a lane for each instrument."""

from contextlib import suppress
from dataclasses import dataclass

import numpy as np

from pulsebooth.app.gui import theme
from pulsebooth.pipeline.core.errors import PulseboothError
from pulsebooth.pipeline.core.levels import dbfs
from pulsebooth.pipeline.core.stream import Array
from pulsebooth.pipeline.derive.answers.vitals import LAG_S
from pulsebooth.pipeline.recording.take import Stream, Take
from pulsebooth.pipeline.signals.live_streams import LIVE_FACE, LIVE_PULSE, LIVE_SACCADES

_BREAK_S = 1.0
_FLOOR_DBFS = -60


@dataclass(frozen=True, slots=True)
class Line:
    """Read from the stream's table for whatever is on show."""

    colour: str
    stream: Stream
    column: str
    lag_s: float = 0  # A value describes the moment this long before its time.

    def between(self, start_s: float, stop_s: float, pixels: int) -> tuple[Array, Array]:
        """About two points a pixel at most, keeping the peaks. NaN breaks the line."""
        t_s, values = self._around(start_s, stop_s)
        if (group := len(t_s) // pixels) > 2:
            starts = np.arange(0, len(t_s), group)
            peaks = [extreme.reduceat(values, starts) for extreme in (np.fmin, np.fmax)]
            t_s, values = np.repeat(t_s[starts], 2), np.column_stack(peaks).ravel()
        return t_s, np.where(np.diff(t_s, prepend=t_s[:1]) > _BREAK_S, np.nan, values)

    def at(self, t_s: float) -> float:
        near_s, values = self._around(t_s, t_s)
        return float(values[-1]) if len(values) and abs(near_s[-1] - t_s) < _BREAK_S else np.nan

    def _around(self, start_s: float, stop_s: float) -> tuple[Array, Array]:
        try:
            rows = self.stream.paged_t_s.around(start_s + self.lag_s, stop_s + self.lag_s)
            return self.stream.paged_t_s[rows] - self.lag_s, self.stream.paged(self.column)[rows]
        except PulseboothError:  # A damaged page leaves a hole in the line, and `verify` names the table.
            return np.empty(0), np.empty(0)


@dataclass(frozen=True, slots=True)
class Loudness:
    """Read from the sound's file for whatever is on show, so that opening a take reads none of it."""

    colour: str
    microphone: Stream

    def between(self, start_s: float, stop_s: float, pixels: int) -> tuple[Array, Array]:
        sound = self.microphone.sound(start_s, stop_s)
        starts = np.linspace(0, len(sound), pixels, endpoint=False).astype(int) * sound.shape[1]
        heights = (1 - dbfs(np.maximum.reduceat(sound.ravel(), starts)) / _FLOOR_DBFS).clip(0.02)
        return np.repeat(np.linspace(start_s, stop_s, pixels), 2), np.column_stack(
            [heights, -heights]
        ).ravel()


@dataclass(frozen=True, slots=True)
class Lane:
    title: str
    lines: list[Line | Loudness]
    least_span: float  # of the values' axis, so that noise does not fill the lane
    stream: str | None = None  # whose gaps it shows
    unit: str | None = None  # if the values at the playhead are worth reading
    ticks: Stream | None = None  # whose samples it marks

    def ticks_between(self, start_s: float, stop_s: float) -> Array:
        with suppress(PulseboothError):
            if self.ticks:
                return self.ticks.paged_t_s[self.ticks.paged_t_s.between(start_s, stop_s)]
        return np.empty(0)


def lanes_of(take: Take) -> list[Lane]:
    lanes = [Lane(s.name, [Loudness(theme.SOUND, s)], 2, s.name) for s in take.of_kind("audio")]
    rates: list[Line | Loudness] = []
    if pulse := take.live(LIVE_PULSE):
        rates.append(Line(theme.CAMERA, pulse, "hr_bpm", LAG_S))
    for stream in take.of_kind("oximeter"):
        lanes.append(Lane(stream.name, [Line(theme.OXIMETER, stream, "wave")], 10, stream.name))
        rates.append(Line(theme.OXIMETER, stream, "hr_bpm"))
    if rates:
        lanes.append(Lane("heart rate", rates, 20, unit=" bpm"))
    if face := take.live(LIVE_FACE):
        gaze = Line(theme.GAZE, face, "gaze_yaw_deg"), Line(theme.GAZE_VERTICAL, face, "gaze_pitch_deg")
        lanes.append(Lane("gaze, saccades", [*gaze], 20, unit="°", ticks=take.live(LIVE_SACCADES)))
    for stream in take.of_kind("series"):
        names = [name for name in stream.spec.dtype.names or () if stream.spec.dtype[name].kind == "f"]
        colours = theme.GAZE, theme.GAZE_VERTICAL  # Two channels show whether it was recording well.
        lines = [Line(colour, stream, name) for colour, name in zip(colours, names, strict=False)]
        lanes.append(Lane(stream.name, [*lines], 1e-9, stream.name, ticks=None if lines else stream))
    return lanes
