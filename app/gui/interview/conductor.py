"""Turns key presses into steps of the running interview. It knows the script and the marks, and no label."""

from PySide6.QtCore import QObject, Qt, Signal
from PySide6.QtGui import QKeySequence, QShortcut
from PySide6.QtWidgets import QWidget

from pulsebooth.app.gui.widgets import showing_errors
from pulsebooth.app.station import StationLink, StationState
from pulsebooth.pipeline.core.clock import host_ns
from pulsebooth.pipeline.interview.progression import ADVANCE, MarkKind, fold, position
from pulsebooth.pipeline.interview.study import Study

KEYS: dict[MarkKind, str] = {"repeat": "R", "skip": "S", "decline": "D", "undo": "Backspace"}
_ADVANCE_KEYS = ("Space", "PgDown")  # A pedal that sends Page Down works even while a note is typed.
_BOUNCE_NS = 150_000_000


class Conductor(QObject):
    """Its keys work in whichever of our windows is active. Faults are shown only on the operator's."""

    changed = Signal()

    def __init__(self, window: QWidget, station: StationLink, study: Study, session_id: str) -> None:
        super().__init__(window)
        self.session = study.session(session_id)
        self.protocol = study.protocol(self.session.protocol_version)
        self.script = study.script(session_id)
        self._window, self._station = window, station
        self._advanced_ns = 0
        self._shortcuts: list[QShortcut] = []
        for key in _ADVANCE_KEYS:
            self._bind(key).activated.connect(self.advance)
        for kind, key in KEYS.items():
            self._bind(key).activated.connect(lambda kind=kind: self.step(kind))
        for rating in range(1, len(self.protocol.belief_scale) + 1):
            self._bind(str(rating)).activated.connect(lambda rating=rating: self.step("rating", rating))
        self.follow(station.state())

    @property
    def place(self) -> str:
        if self.position.index is None:
            return "No more questions" if self.position.phase == "done" else "Resting baseline"
        return f"Question {self.position.index + 1} of {len(self.script)}"

    def follow(self, state: StationState) -> None:
        marks = state.interview.marks
        self.course = fold(marks)
        self.position = position(self.course, [question.id for question in self.script], self.protocol)
        self.rest_left_s = 0.0
        if self.position.phase == "baseline" and self.course.baseline and state.take:
            rested_s = state.take.elapsed_s - self.course.baseline.start_s
            self.rest_left_s = max(0, self.protocol.baseline_s - rested_s)
        self._seen = sum(mark.kind != "note" for mark in marks)
        self.changed.emit()

    def advance(self) -> None:
        """The one key. It neither cuts the baseline short nor passes over a rating."""
        bounced = host_ns() - self._advanced_ns < _BOUNCE_NS
        if self.position.phase in ADVANCE and not self.rest_left_s and not bounced:
            self._advanced_ns = host_ns()
            self.step(ADVANCE[self.position.phase])

    def step(self, kind: MarkKind, rating: int | None = None) -> None:
        if kind == "skip" and self.position.phase == "baseline":
            kind = "baseline_end"
        if kind in self.position.allowed:
            with showing_errors(self._window):
                self._station.step_interview(kind, self._seen, host_ns(), rating)
            if (state := self._station.state()).interview.session:
                self.follow(state)

    def release(self) -> None:
        for shortcut in self._shortcuts:
            shortcut.setEnabled(False)
            shortcut.deleteLater()
        self.deleteLater()

    def _bind(self, key: str) -> QShortcut:
        shortcut = QShortcut(QKeySequence(key), self._window)
        shortcut.setContext(Qt.ShortcutContext.ApplicationShortcut)
        shortcut.setAutoRepeat(False)
        self._shortcuts.append(shortcut)
        return shortcut
