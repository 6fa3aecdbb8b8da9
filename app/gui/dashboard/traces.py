"""The scrolling plots."""

import math

import numpy as np
from PySide6.QtWidgets import QGridLayout, QWidget

from pulsebooth.app.gui import theme
from pulsebooth.app.gui.plots import Plot
from pulsebooth.app.gui.rings import Rings
from pulsebooth.app.gui.widgets import GAP
from pulsebooth.pipeline.core.clock import host_ns
from pulsebooth.pipeline.core.levels import dbfs, peaks
from pulsebooth.pipeline.core.stream import Array
from pulsebooth.pipeline.signals.live_streams import LIVE_FACE, LIVE_PULSE, LIVE_SACCADES
from pulsebooth.pipeline.signals.pulse.live import WAVE_HZ, WAVE_SAMPLES

_WINDOW_S = 10
_TREND_S = 180
_FLOOR_DBFS = -70


class Traces(QWidget):
    def __init__(self, rings: Rings) -> None:
        super().__init__()
        self.marks_host_ns: list[int] = []
        self._rings = rings
        pair = {"camera": theme.CAMERA, "oximeter": theme.OXIMETER}
        self._waves = Plot("PULSE WAVES", pair)
        self._trend = Plot("HEART RATE, BPM", pair)
        self._gaze = Plot(
            "GAZE, DEGREES", {"right": theme.GAZE, "up": theme.GAZE_VERTICAL, "saccade": theme.WARNING}
        )
        self._sound = Plot("SOUND LEVEL, DBFS", {"level": theme.SOUND})
        self.sound_lock = self._sound.badge
        grid = QGridLayout(self)
        grid.setContentsMargins(0, 0, 0, 0)
        grid.setSpacing(GAP)
        for place, plot in enumerate((self._waves, self._trend, self._gaze, self._sound)):
            grid.addWidget(plot.card, *divmod(place, 2))
            plot.look_back(*((_TREND_S, 60) if plot is self._trend else (_WINDOW_S, 2)))
        self._waves.widget.getAxis("left").setTicks([[]])
        self._waves.set_y_range(-2.3, 2.3)
        self._trend.set_y_range(50, 100)
        self._gaze.set_y_range(-20, 20)
        self._sound.set_y_range(_FLOOR_DBFS, 0)
        self._turn = 0

    def draw_next(self) -> None:
        """Redraw one plot, so that no single turn of the event loop is long."""
        self._turn += 1
        if self._turn % 20 == 0:
            plot = self._draw_trend()
        else:
            plot = (self._draw_waves, self._draw_gaze, self._draw_sound)[self._turn % 3]()
        marks_s = (np.array(self.marks_host_ns) - host_ns()) / 1e9
        plot.draw_ticks(theme.MUTED, marks_s, share=0.15 if plot is self._trend else 1)

    def _draw_waves(self) -> Plot:
        plot = self._waves
        if found := self._rings.recent(LIVE_PULSE, 1):
            t_s = found[0][-1] + np.arange(1 - WAVE_SAMPLES, 1) / WAVE_HZ
            plot.draw("camera", t_s, 1.1 + np.clip(found[1][-1]["wave"], -2.4, 2.4) / 2.2)
        else:
            plot.draw("camera")
        found = self._rings.recent(self._rings.first_of("oximeter"), _WINDOW_S)
        if found and np.isfinite(wave := found[1]["wave"]).any():
            low, high = np.nanmin(wave), np.nanmax(wave)
            plot.draw("oximeter", found[0], -2.1 + 1.8 * (wave - low) / max(high - low, 10))
        else:
            plot.draw("oximeter")
        return plot

    def _draw_trend(self) -> Plot:
        shown = [np.array([60.0, 80.0])]
        for line, name in (("camera", LIVE_PULSE), ("oximeter", self._rings.first_of("oximeter"))):
            if found := self._rings.recent(name, _TREND_S):
                step = max(1, len(found[0]) // 400)
                t_s, rates = _broken_at_gaps(found[0][::step], found[1]["hr_bpm"][::step], 3)
                self._trend.draw(line, t_s, rates)
                shown.append(rates[np.isfinite(rates)])
            else:
                self._trend.draw(line)
        rates = np.concatenate(shown)
        self._trend.set_y_range(
            10 * math.floor(rates.min() / 10 - 0.3), 10 * math.ceil(rates.max() / 10 + 0.3)
        )
        return self._trend

    def _draw_gaze(self) -> Plot:
        plot, found = self._gaze, self._rings.recent(LIVE_FACE, _WINDOW_S)
        reach_deg = 20.0
        for line, field in (("right", "gaze_yaw_deg"), ("up", "gaze_pitch_deg")):
            plot.draw(line, *(_broken_at_gaps(found[0], found[1][field], 0.5) if found else ()))
            reach_deg = np.nanmax(np.abs(found[1][field]), initial=reach_deg) if found else reach_deg
        plot.set_y_range(-20 * math.ceil(reach_deg / 20), 20 * math.ceil(reach_deg / 20))
        saccades = self._rings.recent(LIVE_SACCADES, _WINDOW_S)
        plot.draw_ticks(theme.WARNING, saccades[0] if saccades else np.empty(0), share=0.15)
        return plot

    def _draw_sound(self) -> Plot:
        if found := self._rings.recent(self._rings.first_of("audio"), _WINDOW_S):
            level_dbfs = dbfs(peaks(found[1], (1, 2))).clip(_FLOOR_DBFS + 1)
            self._sound.draw("level", *_broken_at_gaps(found[0], level_dbfs, 0.5))
        else:
            self._sound.draw("level")
        return self._sound


def _broken_at_gaps(t_s: Array, values: Array, gap_s: float) -> tuple[Array, Array]:
    return t_s, np.where(np.diff(t_s, prepend=t_s[0]) > gap_s, np.nan, values)
