"""Every camera of a take at one moment. Frames are decoded on other threads, and the latest wish wins."""

from concurrent.futures import Future, ThreadPoolExecutor, wait

import numpy as np
from PySide6.QtCore import QTimer
from PySide6.QtGui import QResizeEvent
from PySide6.QtWidgets import QWidget

from pulsebooth.app.gui.picture import PictureView
from pulsebooth.app.gui.widgets import STRETCH, card, column, label, row
from pulsebooth.pipeline.core.errors import PulseboothError, describe
from pulsebooth.pipeline.core.stream import Array
from pulsebooth.pipeline.export.preview import rows_at
from pulsebooth.pipeline.recording.take import Stream, Take, face_camera
from pulsebooth.pipeline.signals.live_streams import LIVE_FACE, LIVE_SACCADES

_THREADS = ThreadPoolExecutor(4, "review")
_OVERLAY_THREAD = ThreadPoolExecutor(1, "overlay")  # Allocators keep memory for each thread that read a page.
_LOOK_MS = 3
_FACE_S = 0.1  # Live analysis skips frames, so a neighbour's result stands in.
_SACCADE_S = 0.3

_Overlay = tuple[np.void | None, tuple[float, float] | None]


class Screen(PictureView):
    def __init__(self, camera: Stream) -> None:
        super().__init__()
        self.camera = camera
        self.row: int | None = None  # of the frame on show; -1 in a gap
        self._wanted = -1
        self._frame: Array | None = None
        self._decoding: tuple[int, Future[Array]] | None = None
        self._number = label(role="muted")
        heading = row(label(camera.name.upper(), "caption"), STRETCH, self._number)
        self.card = card(column(heading, self, spacing=4), margin=8)

    @property
    def settled(self) -> bool:
        return self.row == self._wanted and not self._decoding

    def want(self, t_s: float) -> None:
        self._wanted = int(rows_at(self.camera, np.array([t_s]))[0])

    def work(self) -> None:
        """Show the frame that is ready, and ask for the next."""
        if self._decoding and self._decoding[1].done():
            (number, decoded), self._decoding = self._decoding, None
            try:
                self._frame = decoded.result()
                self.show_frame(self._frame, self.camera.spec)
                self._say(number, "")
            except (PulseboothError, OSError) as error:
                self._say(number, describe(error))
        if not self._decoding and not self.settled:
            if self._wanted < 0:
                self._say(-1, "No frame was recorded here.")
            else:
                self._decoding = self._wanted, _THREADS.submit(self.camera.frame, self._wanted)

    def resizeEvent(self, event: QResizeEvent) -> None:
        if self._frame is not None:
            self.show_frame(self._frame, self.camera.spec)

    def _say(self, number: int, message: str) -> None:
        self.row, self.message = number, message
        self._number.setText(f"frame {number:,}" if number >= 0 else "gap")
        self.update()


class Screens(QWidget):
    """The camera that was analysed is large, and carries the overlay."""

    def __init__(self, take: Take) -> None:
        super().__init__()
        self._take = take
        analysed = (
            take.stream(LIVE_FACE).spec.device["camera"] if LIVE_FACE in take.manifest.streams else None
        )
        main = analysed or (face_camera(take).name if take.of_kind("camera") else None)
        self.screens = [
            Screen(camera) for camera in sorted(take.videos, key=lambda video: video.name != main)
        ]
        self.has_overlay = analysed is not None
        self._overlay = True
        self._reading: tuple[int, Future[_Overlay]] | None = None  # for that row of the main camera
        self._laid_row = 0
        self._timer = QTimer(self, interval=_LOOK_MS)
        self._timer.timeout.connect(self._work)
        cards = [screen.card for screen in self.screens]
        layout = row(*cards[:1], *(column(*cards[first : first + 2]) for first in range(1, len(cards), 2)))
        for index in range(layout.count()):
            layout.setStretch(index, 1 if index else 2)
        self.setLayout(layout)

    @property
    def settled(self) -> bool:
        return all(screen.settled for screen in self.screens)

    def show_time(self, t_s: float) -> None:
        for screen in self.screens:
            screen.want(t_s)
        self._timer.start()
        self._work()

    def set_overlay(self, shown: bool) -> None:
        self._overlay = shown
        self._timer.start()

    def _work(self) -> None:
        for screen in self.screens:
            screen.work()
        if (not self.has_overlay or self._lay_over(self.screens[0])) and self.settled:
            self._timer.stop()

    def _lay_over(self, screen: Screen) -> bool:
        """Whether the overlay belongs to the frame on show. Reading it takes another thread a moment."""
        if screen.row is None:
            return False
        if not self._reading or (self._reading[0] != screen.row and self._reading[1].done()):
            self._reading = screen.row, _OVERLAY_THREAD.submit(self._read_overlay, screen.camera, screen.row)
            wait([self._reading[1]], _LOOK_MS / 1000)  # enough for a page that is in memory, as when playing
        row, read = self._reading
        if ready := row == screen.row and read.done():
            # A damaged table costs the overlay, and `verify` names it.
            shown = self._overlay and not read.exception()
            screen.face, screen.saccade = read.result() if shown else (None, None)
            self._laid_row = row
            screen.update()
        elif abs(screen.row - self._laid_row) > _FACE_S * (screen.camera.spec.rate_hz or 0):
            screen.face = screen.saccade = None  # A nearer one stands in, so that playing does not flicker.
        return ready

    def _read_overlay(self, camera: Stream, row: int) -> _Overlay:
        if row < 0:
            return None, None
        t_s = camera.paged_t_s.at(row)
        faces, saccades = self._take.stream(LIVE_FACE), self._take.stream(LIVE_SACCADES)
        (nearest,), (off_s,) = faces.paged_t_s.nearest(np.array([t_s]))
        recent = saccades.paged_records[saccades.paged_t_s.between(t_s - _SACCADE_S, t_s + 1e-6)]
        return (
            faces.paged_records[nearest : nearest + 1][0] if off_s < _FACE_S else None,
            (float(recent[-1]["amplitude_deg"]), float(recent[-1]["direction_deg"])) if len(recent) else None,
        )
