"""Time from left to right: what the overview and the timeline share."""

from collections.abc import Iterable

from PySide6.QtCore import QLineF, QRectF, Qt, Signal
from PySide6.QtGui import QColor, QMouseEvent, QPainter, QPaintEvent, QPen, QPixmap, QResizeEvent
from PySide6.QtWidgets import QWidget

from pulsebooth.app.gui import theme
from pulsebooth.pipeline.core.gaps import Gap
from pulsebooth.pipeline.derive.answers.asked import Asked
from pulsebooth.pipeline.recording.take import Take

SUBJECT, INTERVIEWER = theme.CAMERA, theme.GAZE


class Strip(QWidget):
    """All but the playhead is drawn once and kept, so that playing costs little."""

    sought = Signal(float)

    def __init__(self, take: Take, gutter: int) -> None:
        super().__init__()
        self.take = take
        self.questions: list[Asked] = []
        self.start_s, self.span_s = 0.0, max(take.duration_s, 1.0)
        self.t_s = 0.0
        self.gutter = gutter
        self._drawn: QPixmap | None = None
        self.setCursor(Qt.CursorShape.PointingHandCursor)

    def redraw(self) -> None:
        self._drawn = None
        self.update()

    def x_at(self, t_s: float) -> float:
        return self.gutter + (t_s - self.start_s) / self.span_s * (self.width() - self.gutter)

    def time_at(self, x: float) -> float:
        t_s = self.start_s + (max(x, self.gutter) - self.gutter) / (self.width() - self.gutter) * self.span_s
        return min(t_s, self.start_s + self.span_s, self.take.duration_s)

    def shows(self, start_s: float, stop_s: float) -> bool:
        return stop_s > self.start_s and start_s < self.start_s + self.span_s

    def box(self, band: QRectF, start_s: float, stop_s: float) -> QRectF:
        """The part of `band` between two times: at least two pixels wide, or empty if it is out of sight."""
        left = self.x_at(start_s)
        return QRectF(left, band.top(), max(2, self.x_at(stop_s) - left), band.height()).intersected(band)

    def draw_gaps(self, painter: QPainter, band: QRectF, gaps: Iterable[Gap], alpha: int) -> None:
        for gap in gaps:
            if self.shows(gap.start_s, gap.end_s):
                painter.fillRect(self.box(band, gap.start_s, gap.end_s), theme.shade(theme.BAD, alpha))

    def draw_still(self, painter: QPainter) -> None:
        raise NotImplementedError

    def draw_moving(self, painter: QPainter) -> None:
        painter.setPen(QPen(QColor(theme.TEXT), 1))
        x = min(round(self.x_at(self.t_s)), self.width() - 1)
        painter.drawLine(QLineF(x, 0, x, self.height()))

    def paintEvent(self, event: QPaintEvent) -> None:
        if self._drawn is None:
            self._drawn = QPixmap(self.size() * self.devicePixelRatioF())
            self._drawn.setDevicePixelRatio(self.devicePixelRatioF())
            self._drawn.fill(QColor(theme.PANEL))
            with QPainter(self._drawn) as painter:
                painter.setFont(self.font())
                self.draw_still(painter)
        with QPainter(self) as painter:
            painter.drawPixmap(0, 0, self._drawn)
            self.draw_moving(painter)

    def resizeEvent(self, event: QResizeEvent) -> None:
        self.redraw()

    def mousePressEvent(self, event: QMouseEvent) -> None:
        self.mouseMoveEvent(event)

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        self.sought.emit(self.time_at(event.position().x()))


class Overview(Strip):
    """The whole take, with its answers and every stream's gaps. Drag along it to scrub."""

    def __init__(self, take: Take) -> None:
        super().__init__(take, 0)
        self.setFixedHeight(26)
        self._gaps = [gap for stream in take.streams.values() for gap in stream.gaps]

    def draw_still(self, painter: QPainter) -> None:
        band = QRectF(0, 6, self.width(), self.height() - 12)
        painter.fillRect(band, QColor(theme.RAISED))
        for asked in self.questions:
            painter.fillRect(self.box(band, *asked.asking_s), theme.shade(INTERVIEWER, 70))
            if asked.answering_s:
                painter.fillRect(self.box(band, *asked.answering_s), theme.shade(SUBJECT, 110))
        self.draw_gaps(painter, band.adjusted(0, band.height() / 2, 0, 0), self._gaps, 255)
