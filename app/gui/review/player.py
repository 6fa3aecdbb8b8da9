"""The playhead: play, pause, step, scrub and jump. The sound, when there is any, sets the pace."""

import numpy as np
from PySide6.QtCore import QCoreApplication, QObject, Qt, QTimer, Signal

from pulsebooth.app.gui.review.sound import Playback
from pulsebooth.pipeline.core.clock import host_ns, seconds_since
from pulsebooth.pipeline.export.sound import microphones
from pulsebooth.pipeline.recording.paged import Paged
from pulsebooth.pipeline.recording.take import Take

_TICK_MS = 33
_SLACK_S = 0.04  # Less than this between sound and picture goes unnoticed.
_STEP_S = 0.02


class Player(QObject):
    moved = Signal(float)
    toggled = Signal(bool)
    silenced = Signal(str)
    """Why there is no sound."""

    def __init__(self, take: Take, frames_s: Paged | None, parent: QObject) -> None:
        """`frames_s` are the times that a step goes to."""
        super().__init__(parent)
        self.t_s = 0.0
        self._duration_s, self._frames_s = take.duration_s, frames_s
        self._microphone = next(iter(microphones(take)), None)
        self._sound: Playback | None = None
        self._anchor = 0.0, 0
        self._timer = QTimer(self, interval=_TICK_MS, timerType=Qt.TimerType.PreciseTimer)
        self._timer.timeout.connect(self._tick)
        if application := QCoreApplication.instance():
            application.aboutToQuit.connect(self.close)

    @property
    def playing(self) -> bool:
        return self._timer.isActive()

    def toggle(self) -> None:
        if self.playing:
            self.pause()
        else:
            self._timer.start()
            self.seek(0 if self.t_s >= self._duration_s else self.t_s)
            self.toggled.emit(True)

    def pause(self) -> None:
        self._timer.stop()
        if self._sound:
            self._sound.stop()
        self.toggled.emit(False)

    def close(self) -> None:
        self.pause()
        if self._sound:
            self._sound.join()

    def seek(self, t_s: float) -> None:
        self.t_s = min(max(t_s, 0), self._duration_s)
        self._anchor = self.t_s, host_ns()
        if self.playing and self._microphone:
            if self._sound:
                self._sound.stop()
            self._sound = Playback(self._microphone, self.t_s)
        self.moved.emit(self.t_s)

    def scrub(self, t_s: float) -> None:
        self.pause()
        self.seek(t_s)

    def step(self, frames: int) -> None:
        if frames_s := self._frames_s:
            row = int(frames_s.nearest(np.array([self.t_s]))[0][0])
            inside_gap = (frames_s.at(row) - self.t_s) * frames > 0.1
            self.scrub(frames_s.at(min(max(row + frames * (not inside_gap), 0), len(frames_s) - 1)))
        else:
            self.scrub(self.t_s + frames * _STEP_S)

    def _tick(self) -> None:
        t_s = self._anchor[0] + seconds_since(self._anchor[1])
        if self._sound and self._sound.problem:
            self.silenced.emit(self._sound.problem)
            self._sound = None
        elif self._sound and (heard_s := self._sound.heard_s) is not None and abs(heard_s - t_s) > _SLACK_S:
            self._anchor = t_s, _ = heard_s, host_ns()
        # Sound starts late, and the picture waits for it instead of running back.
        self.t_s = min(max(t_s, self.t_s), self._duration_s)
        self.moved.emit(self.t_s)
        if self.t_s >= self._duration_s:
            self.pause()
