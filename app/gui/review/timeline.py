"""The seconds around the playhead: questions, speakers, gaps and a plot for each instrument."""

import math

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import QLineF, QRectF, Qt, Signal
from PySide6.QtGui import QColor, QMouseEvent, QPainter, QPen, QWheelEvent

from pulsebooth.app.gui import theme
from pulsebooth.app.gui.review.lanes import Lane, Line, lanes_of
from pulsebooth.app.gui.review.strips import INTERVIEWER, SUBJECT, Strip
from pulsebooth.app.gui.widgets import clock_text
from pulsebooth.pipeline.derive.answers.asked import baseline_in
from pulsebooth.pipeline.recording.take import Take
from pulsebooth.pipeline.signals.voice.speakers import Turn

_SPAN_S, _LEAST_SPAN_S, _MOST_SPAN_S = 30.0, 2.0, 120.0
_GUTTER, _AXIS, _BAR, _LEAST_LANE = 128, 18, 22, 32
_SPEAKERS = {"subject": SUBJECT, "interviewer": INTERVIEWER, "unknown": theme.MUTED}
_DRAG_PIXELS = 4
_LEFT = Qt.AlignmentFlag.AlignLeft | Qt.AlignmentFlag.AlignVCenter


class Timeline(Strip):
    """Dragging scrubs. In the speakers' row it selects a span instead, and a click selects a turn."""

    selected = Signal()

    def __init__(self, take: Take) -> None:
        super().__init__(take, _GUTTER)
        self.span_s = min(self.span_s, _SPAN_S)
        self.turns: list[Turn] = []
        self.selection_s: tuple[float, float] | None = None
        self.lanes = lanes_of(take)
        self._baseline_s = baseline_in(take)
        self._cameras = take.videos
        shown = {"questions": True, "speakers": take.of_kind("audio"), "video": self._cameras}
        self._bars = [title for title, present in shown.items() if present]
        self._pressed_x: float | None = None
        self.setStyleSheet("font-size: 12px")
        self.setMinimumHeight(
            _AXIS + _BAR * len(self._bars) + min(5 * _LEAST_LANE, _LEAST_LANE * len(self.lanes))
        )

    def follow(self, t_s: float) -> None:
        """Move the playhead, and turn the page if it has left this one."""
        self.t_s = t_s
        if not self.start_s <= t_s <= self.start_s + self.span_s:
            self._show_from(t_s - self.span_s / 8)
        self.update()

    def select(self, span_s: tuple[float, float] | None) -> None:
        self.selection_s = span_s
        self.selected.emit()
        self.update()

    def bar(self, title: str) -> QRectF:
        """Where a row of blocks is; empty if the take has no such row."""
        if title not in self._bars:
            return QRectF()
        return QRectF(_GUTTER, _AXIS + _BAR * self._bars.index(title) + 2, self.width() - _GUTTER, _BAR - 4)

    def draw_still(self, painter: QPainter) -> None:
        self._draw_axis(painter)
        for title in self._bars:
            self._write(painter, self._margin(self.bar(title)), title.capitalize(), theme.MUTED)
        self._draw_questions(painter, self.bar("questions"))
        for turn in self.turns:
            self._draw_block(
                painter,
                self.bar("speakers"),
                (turn.start_s, turn.end_s),
                _SPEAKERS[turn.speaker],
                turn.speaker,
            )
        band = self.bar("video")
        for index, camera in enumerate(self._cameras):
            height = band.height() / len(self._cameras)
            thin = QRectF(band.left(), band.top() + index * height + 1, band.width(), max(1, height - 2))
            painter.fillRect(self.box(thin, 0, self.take.duration_s), QColor(theme.LINE))
            self.draw_gaps(painter, thin, camera.gaps, 255)
        for lane, band in self._lane_bands():
            self._draw_lane(painter, band, lane)

    def draw_moving(self, painter: QPainter) -> None:
        if self.selection_s:
            band = QRectF(self.bar("speakers").topLeft(), self.rect().bottomRight().toPointF())
            painter.fillRect(self.box(band, *self.selection_s), theme.shade(theme.TEXT, 36))
        for lane, band in self._lane_bands():
            if lane.unit and band.height() >= _LEAST_LANE:
                place = self._margin(band).adjusted(0, band.height() / 2, 0, 15 - band.height() / 2)
                for line in lane.lines:
                    value = line.at(self.t_s) if isinstance(line, Line) else math.nan
                    text = f"{value:z.0f}{lane.unit}" if math.isfinite(value) else "–"
                    self._write(painter, place, text, line.colour)
                    place.setLeft(place.left() + 58)
        super().draw_moving(painter)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        self._pressed_x = event.position().x() if self.bar("speakers").contains(event.position()) else None
        if self._pressed_x is None:
            self.select(None)
        else:
            t_s = self.time_at(self._pressed_x)
            self.select(next(((t.start_s, t.end_s) for t in self.turns if t.start_s <= t_s <= t.end_s), None))
        super().mouseMoveEvent(event)

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        if self._pressed_x is not None and abs(event.position().x() - self._pressed_x) > _DRAG_PIXELS:
            start_s, stop_s = sorted(map(self.time_at, (self._pressed_x, event.position().x())))
            self.select((start_s, stop_s))
        super().mouseMoveEvent(event)

    def wheelEvent(self, event: QWheelEvent) -> None:
        share = (self.t_s - self.start_s) / self.span_s
        most_s = min(_MOST_SPAN_S, max(self.take.duration_s, _LEAST_SPAN_S))
        self.span_s = min(max(self.span_s * 0.998 ** event.angleDelta().y(), _LEAST_SPAN_S), most_s)
        self._show_from(self.t_s - share * self.span_s)

    def _show_from(self, start_s: float) -> None:
        self.start_s = max(0, min(start_s, self.take.duration_s - self.span_s))
        self.redraw()

    def _lane_bands(self) -> list[tuple[Lane, QRectF]]:
        top = _AXIS + _BAR * len(self._bars)
        height = (self.height() - top) / max(1, len(self.lanes))
        width = self.width() - _GUTTER
        return [(lane, QRectF(_GUTTER, top + n * height, width, height)) for n, lane in enumerate(self.lanes)]

    @staticmethod
    def _margin(band: QRectF) -> QRectF:
        return QRectF(0, band.top(), _GUTTER - 6, band.height())

    @staticmethod
    def _write(painter: QPainter, place: QRectF, text: str, colour: str) -> None:
        painter.setPen(QColor(colour))
        painter.drawText(
            place,
            _LEFT,
            painter.fontMetrics().elidedText(text, Qt.TextElideMode.ElideRight, int(place.width())),
        )

    def _draw_axis(self, painter: QPainter) -> None:
        step_s = next((step for step in (1, 2, 5, 10) if self.span_s / step <= 12), 20)
        for t_s in range(
            math.ceil(self.start_s / step_s) * step_s, math.ceil(self.start_s + self.span_s), step_s
        ):
            x = round(self.x_at(t_s))
            painter.setPen(QColor(theme.RAISED))
            painter.drawLine(QLineF(x, 2, x, self.height()))
            if x + 44 < self.width():
                self._write(painter, QRectF(x + 4, 0, 60, _AXIS - 2), clock_text(t_s), theme.MUTED)

    def _draw_block(
        self, painter: QPainter, band: QRectF, span_s: tuple[float, float], colour: str, text: str
    ) -> None:
        if self.shows(*span_s):
            box = self.box(band, *span_s)
            painter.fillRect(box.adjusted(0, 0, -1, 0), theme.shade(colour, 70))
            if box.width() > 30:
                self._write(painter, box.adjusted(5, 0, -3, 0), text, theme.TEXT)

    def _draw_questions(self, painter: QPainter, band: QRectF) -> None:
        if self._baseline_s:
            self._draw_block(painter, band, self._baseline_s, theme.MUTED, "at rest")
        for asked in self.questions:
            self._draw_block(
                painter, band, asked.asking_s, INTERVIEWER, f"{asked.number} {asked.text or asked.id}"
            )
            if asked.answering_s:
                self._draw_block(painter, band, asked.answering_s, SUBJECT, f"answer {asked.number}")
            painter.setPen(QPen(QColor(theme.WARNING), 1, Qt.PenStyle.DotLine))
            for boundary in asked.corrections.keys() & asked.marked.keys():
                if (x := self.x_at(asked.marked[boundary])) >= _GUTTER:
                    painter.drawLine(QLineF(x, band.top() - 2, x, band.bottom() + 2))

    def _draw_lane(self, painter: QPainter, band: QRectF, lane: Lane) -> None:
        painter.setPen(QColor(theme.RAISED))
        painter.drawLine(QLineF(0, band.top(), band.right(), band.top()))
        title = self._margin(band)
        if lane.unit and band.height() >= _LEAST_LANE:
            title.adjust(0, band.height() / 2 - 15, 0, -band.height() / 2)
        self._write(painter, title, lane.title.capitalize(), theme.MUTED)
        self.draw_gaps(painter, band, self.take.stream(lane.stream).gaps if lane.stream else (), 110)
        stop_s = self.start_s + self.span_s
        points = [line.between(self.start_s, stop_s, int(band.width())) for line in lane.lines]
        values = np.concatenate([np.empty(0), *(values[np.isfinite(values)] for _, values in points)])
        painter.setClipRect(band)
        if len(values):
            middle, span = (values.min() + values.max()) / 2, max(np.ptp(values), lane.least_span)
            for line, (t_s, values) in zip(lane.lines, points, strict=True):
                x = _GUTTER + (t_s - self.start_s) / self.span_s * band.width()
                y = band.center().y() - (values - middle) / span * (band.height() - 8)
                painter.setRenderHint(QPainter.RenderHint.Antialiasing, isinstance(line, Line))
                painter.setPen(QPen(theme.shade(line.colour, 255 if isinstance(line, Line) else 170), 0))
                painter.drawPath(pg.arrayToQPath(x, y, connect="finite"))
        painter.setRenderHint(QPainter.RenderHint.Antialiasing, False)
        painter.setPen(QColor(theme.WARNING))
        for tick in map(self.x_at, lane.ticks_between(self.start_s, stop_s)):
            painter.drawLine(QLineF(tick, band.bottom() - 6, tick, band.bottom()))
        painter.setClipping(False)
