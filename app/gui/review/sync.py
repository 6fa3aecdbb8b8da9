"""A take's sync report, where the operator can also say where the beacon is."""

from pathlib import Path

from PySide6.QtCore import QPointF, QRectF, Qt, Signal
from PySide6.QtGui import QColor, QMouseEvent, QPainter, QPaintEvent, QPen, QResizeEvent
from PySide6.QtWidgets import QComboBox, QDialog, QGridLayout, QSlider, QWidget

from pulsebooth.app.gui import theme
from pulsebooth.app.gui.jobs import Job, JobResult
from pulsebooth.app.gui.picture import PictureView
from pulsebooth.app.gui.review.residuals import Residuals
from pulsebooth.app.gui.widgets import STRETCH, button, card, column, label, row, show_text
from pulsebooth.pipeline.core.alignment import Alignment, Box, read_alignment
from pulsebooth.pipeline.core.errors import PulseboothError
from pulsebooth.pipeline.core.stream import Array, StreamSpec
from pulsebooth.pipeline.derive.alignment.take import REPORT_HEADER, report_rows
from pulsebooth.pipeline.recording.take import open_take

_TONES = {"measured": "good", "not measured": "warning"}


class BoxView(PictureView):
    """A frame with a box on it. Dragging inside the box moves it, and dragging elsewhere draws a new one."""

    dragged = Signal()

    def __init__(self) -> None:
        super().__init__()
        self.box: Box | None = None
        self._shown: tuple[Array, StreamSpec] | None = None
        self._pressed = QPointF()
        self._moving: QRectF | None = None
        self.setCursor(Qt.CursorShape.CrossCursor)

    def show_frame(self, image: Array, spec: StreamSpec) -> None:
        self._shown = image, spec
        super().show_frame(image, spec)

    def resizeEvent(self, event: QResizeEvent) -> None:
        if self._shown:
            self.show_frame(*self._shown)

    def _scale(self) -> float:
        return self.frame_rect().width() / self._shown[0].shape[1] if self._shown else 1.0

    def _pixel(self, event: QMouseEvent) -> QPointF:
        return (event.position() - self.frame_rect().topLeft()) / self._scale()

    def mousePressEvent(self, event: QMouseEvent) -> None:
        self._pressed = self._pixel(event)
        self._moving = QRectF(*self.box) if self.box and QRectF(*self.box).contains(self._pressed) else None

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        if not self._shown:
            return
        place = QRectF(self._pressed, self._pixel(event)).normalized()
        if self._moving:
            place = self._moving.translated(self._pixel(event) - self._pressed)
        height, width = self._shown[0].shape[:2]
        box = place.intersected(QRectF(0, 0, width, height)).toAlignedRect()
        if not box.isEmpty():
            self.box = box.x(), box.y(), box.width(), box.height()
            self.dragged.emit()
            self.update()

    def paintEvent(self, event: QPaintEvent) -> None:
        super().paintEvent(event)
        if self.box:
            with QPainter(self) as painter:
                painter.translate(self.frame_rect().topLeft())
                painter.setPen(QPen(QColor(theme.WARNING), 2))
                painter.drawRect(QRectF(*(side * self._scale() for side in self.box)).adjusted(-2, -2, 2, 2))


class SyncDialog(QDialog):
    """`realigned` says that the take's times have changed, so that it should be opened again."""

    realigned = Signal()

    def __init__(self, take_path: Path, parent: QWidget | None = None) -> None:
        super().__init__(parent)
        self.setWindowTitle("Sync")
        self._take = open_take(take_path)
        self._take.alignment = None  # Only frames are read from it, even if the stored alignment is damaged.
        self._alignment = Alignment(streams={})
        self._job = Job(self)
        self._job.finished.connect(self._finish)
        self.view = BoxView()
        self.camera = QComboBox()
        self.camera.addItems([video.name for video in self._take.videos if len(video)])
        self._moment = QSlider(Qt.Orientation.Horizontal)
        self._moment.setTracking(False)
        self._moment.setToolTip("The moment in the take that is shown")
        self.use_box = button(
            "Use this box", lambda: self._align(",".join(map(str, self.view.box or ()))), "primary"
        )
        self.search = button("Find automatically", lambda: self._align("auto"))
        self.status = label(wrap=True)
        self._results = column()
        hint = label("If the box is not on the beacon, drag a new one tightly around it.", "muted", wrap=True)
        picture = column(
            row(self.camera, self._moment), self.view, hint, row(self.search, STRETCH, self.use_box)
        )
        halves = row()
        halves.addLayout(self._results, 6)
        halves.addWidget(card(picture), 5)
        close = button("Close", self.accept)
        self.setLayout(layout := column(halves, row(self.status, close)))
        layout.setContentsMargins(14, 14, 14, 14)
        self.status.setSizePolicy(
            self.view.sizePolicy().horizontalPolicy(), close.sizePolicy().verticalPolicy()
        )
        for each in (self.use_box, self.search, close):
            each.setAutoDefault(False)
        self.resize(1240, 680)
        self.camera.currentTextChanged.connect(self._show_camera)
        self._moment.valueChanged.connect(self._show_frame)
        self.view.dragged.connect(lambda: self.use_box.setEnabled(not self._job.running))
        self.finished.connect(self._job.cancel)
        self._show_results()
        if not self._alignment.streams:
            self._align(None)

    def _align(self, place: str | None) -> None:
        box = ["--box", f"{self.camera.currentText()}={place}"] if place else []
        self._job.start("sync", *box, self._take.path.absolute())
        show_text(self.status, "Aligning…")
        for each in (self.use_box, self.search):
            each.setEnabled(False)

    def _finish(self, result: JobResult) -> None:
        show_text(self.status, "Aligned." if result.ok else result.error, None if result.ok else "bad")
        self._show_results()
        if result.ok:
            self.realigned.emit()

    def _show_results(self) -> None:
        try:
            self._alignment = read_alignment(self._take.path) or self._alignment
        except PulseboothError as error:
            show_text(self.status, str(error), "bad")
        while (item := self._results.takeAt(0)) and (old := item.widget()):
            old.hide()
            old.deleteLater()
        table = QGridLayout()
        table.setVerticalSpacing(2)
        for place, title in enumerate(REPORT_HEADER[:-1]):
            table.addWidget(label(title.upper(), "caption"), 0, place)
        for (*cells, note), stream in zip(
            report_rows(self._alignment), self._alignment.streams.values(), strict=True
        ):
            line = table.rowCount()
            for place, text in enumerate(cells):
                table.addWidget(cell := label(), line, place)
                show_text(cell, text, _TONES.get(stream.status) if place == 1 else None)
            if note and stream.status != "reference":
                table.addWidget(label(note, "muted", wrap=True), line + 1, 1, 1, len(cells) - 1)
        self._results.addWidget(card(table))
        self._results.addWidget(Residuals(self._alignment), 1)
        self._show_camera()

    def _show_camera(self) -> None:
        aligned = self._alignment.streams.get(self.camera.currentText())
        self.view.box = aligned.box if aligned else None
        self.use_box.setEnabled(False)
        self.search.setEnabled(self.camera.count() > 0 and not self._job.running)
        self._show_frame()

    def _show_frame(self) -> None:
        self.view.message = "This take has no camera."
        if stream := self._take.streams.get(self.camera.currentText()):
            self.view.message = ""
            try:
                self.view.show_frame(
                    stream.frame((len(stream) - 1) * self._moment.value() // 99), stream.spec
                )
            except PulseboothError as error:
                self.view.message = str(error)
        self.view.update()
