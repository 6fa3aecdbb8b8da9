"""One stream of the rig: what it delivers now, its controls, and its rig-file keys."""

import tomllib
from collections.abc import Callable
from typing import Any

import numpy as np
import tomli_w
from PySide6.QtGui import QFontDatabase
from PySide6.QtWidgets import QPlainTextEdit, QStackedWidget, QWidget

from pulsebooth.app.gui import theme
from pulsebooth.app.gui.picture import PictureView
from pulsebooth.app.gui.plots import Plot
from pulsebooth.app.gui.rig.controls import ExposurePanel
from pulsebooth.app.gui.rig.draft import Keys
from pulsebooth.app.gui.rings import Rings
from pulsebooth.app.gui.widgets import STRETCH, button, card, column, label, row, show_text
from pulsebooth.app.preflight.exposure import measure_exposure
from pulsebooth.app.preflight.streams import describe_stream
from pulsebooth.app.station import StationState
from pulsebooth.pipeline.core.errors import PulseboothError
from pulsebooth.pipeline.core.levels import dbfs, peaks
from pulsebooth.pipeline.core.ring import Ring
from pulsebooth.pipeline.signals.live_streams import LIVE_FACE

_TRACE_S = 8
_FLOOR_DBFS = -90
_STRIP_PX = 270
_TRACES = {
    "oximeter": ("PULSE WAVE", theme.OXIMETER, (0, 128)),
    "audio": ("PEAK SOUND LEVEL, DBFS", theme.SOUND, (_FLOOR_DBFS, 0)),
}


class StreamDetail(QWidget):
    """`adjust` changes the running device; `replace` is given all of the stream's keys, and restarts it."""

    def __init__(self, adjust: Callable[[dict[str, Any]], None], replace: Callable[[Keys], None]) -> None:
        super().__init__()
        self._rings = Rings()
        self._shown: tuple[str, Keys] | None = None
        self._title, self._status = label(role="heading"), label(role="muted", wrap=True)
        self.view = PictureView()
        self._plots: dict[str, Plot] = {}
        self._blank = QWidget()
        self._previews = QStackedWidget()
        for widget in (self._blank, self.view):
            self._previews.addWidget(widget)
        self.exposure = ExposurePanel(adjust)
        self._exposure_card = card(column(self.exposure))
        self.keys = QPlainTextEdit(lineWrapMode=QPlainTextEdit.LineWrapMode.NoWrap)
        self.keys.setFont(QFontDatabase.systemFont(QFontDatabase.SystemFont.FixedFont))
        self.apply_button = button("Apply", lambda: replace(self._typed_keys()))
        keys_heading = row(label("SETTINGS IN THE RIG FILE", "caption"), STRETCH, self.apply_button)

        heading = row(self._title, self._status, spacing=16)
        heading.setStretch(1, 1)
        preview = column(heading, self._previews)
        preview.setStretch(1, 1)
        below = row()
        below.addWidget(self._exposure_card, 3)
        below.addWidget(card(column(keys_heading, self.keys)), 2)
        strip = QWidget(minimumHeight=_STRIP_PX, maximumHeight=_STRIP_PX)
        strip.setLayout(below)
        self.setLayout(column(card(preview), strip))

    def show_stream(self, name: str, state: StationState) -> None:
        self._rings.follow(state)
        stream, keys = state.streams[name], state.rig_settings[name]
        if self._shown != (name, keys):
            self._shown = name, keys
            self.keys.setPlainText(tomli_w.dumps(keys).rstrip())
        self._title.setText(name)
        ring = self._rings.by_name.get(name) if stream.status == "running" else None
        self._exposure_card.setVisible(ring is not None and ring.spec.kind == "camera")
        if not ring or not stream.ring:
            show_text(self._status, stream.problem or "Starting…", "warning" if stream.problem else None)
            self._previews.setCurrentWidget(self._blank)
            return
        spec = stream.ring.spec
        rate = f", {stream.rate_hz:.1f} fps" if stream.rate_hz and spec.pixel_format else ""
        show_text(self._status, describe_stream(spec) + rate)
        if spec.pixel_format:
            self.exposure.show_device(spec.device)
            self._show_picture(ring, analysed=name == state.live.camera)
        elif spec.kind in _TRACES and (recent := self._rings.recent(name, _TRACE_S)):
            t_s, samples = recent
            values = (
                dbfs(peaks(samples, (1, 2))).clip(_FLOOR_DBFS) if spec.kind == "audio" else samples["wave"]
            )
            (plot := self._plot(spec.kind)).draw(spec.kind, t_s, values)
            self._previews.setCurrentWidget(plot.card)
        else:
            self._previews.setCurrentWidget(self._blank)

    def _plot(self, kind: str) -> Plot:
        """Built when first needed, because plots would make the page slow to open."""
        if kind not in self._plots:
            title, colour, (low, high) = _TRACES[kind]
            plot = self._plots[kind] = Plot(title, {kind: colour})
            plot.set_y_range(low, high)
            plot.look_back(_TRACE_S, 2)
            self._previews.addWidget(plot.card)
        return self._plots[kind]

    def _show_picture(self, ring: Ring, *, analysed: bool) -> None:
        self._previews.setCurrentWidget(self.view)
        if not (found := ring.peek(ring.head - 1)):
            return
        face = self.view.face = self._rings.latest(LIVE_FACE, 1) if analysed else None
        self.view.show_frame(found[1], ring.spec)
        if ring.spec.kind == "camera":
            box = face["box"].tolist() if face is not None and np.isfinite(face["box"][0]) else None
            exposure = measure_exposure(found[1], ring.spec.pixel_format or "", box)
            self.exposure.show_exposure(exposure, "Face" if box else "Whole picture")

    def _typed_keys(self) -> Keys:
        try:
            return tomllib.loads(self.keys.toPlainText())
        except tomllib.TOMLDecodeError as error:
            raise PulseboothError(
                f'These settings cannot be read: {error}. Write one a line, such as serial = "41".'
            ) from None
