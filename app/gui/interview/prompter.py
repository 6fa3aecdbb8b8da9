"""What the interviewer sees: the question and the next step. All of it follows from the conductor."""

import math
from functools import partial
from textwrap import fill

from PySide6.QtCore import Qt
from PySide6.QtGui import QCloseEvent, QGuiApplication, QResizeEvent
from PySide6.QtWidgets import QProgressBar, QPushButton, QSizePolicy, QStackedWidget, QWidget

from pulsebooth.app.gui.interview.conductor import KEYS, Conductor
from pulsebooth.app.gui.widgets import STRETCH, button, column, label, restyle, row, show_text
from pulsebooth.pipeline.interview.progression import ADVANCE, Phase

PHASES: dict[Phase, tuple[str, str]] = {
    "before_baseline": ("Ready", "Start baseline"),
    "baseline": ("Resting", "End baseline"),
    "ready": ("Ready", "Question starts"),
    "asking": ("Asking", "Answer starts"),
    "answering": ("Answering", "Answer ends"),
    "rating": ("Rating", ""),
    "done": ("Still recording", ""),
}
"""What each phase is called, and what the one key does in it."""

_HINTS: dict[Phase, str] = {
    "before_baseline": "Press Space or the pedal when they are settled.",
    "baseline": "Nobody speaks until the time is up.",
    "ready": "Press Space or the pedal, then say the number and read the question.",
    "asking": "Press again when the answer begins.",
    "answering": "Press again when the answer is over.",
    "rating": "Did you believe it? Press a number.",
    "done": "The recording runs until the operator finishes the interview.",
}


class Prompter(QWidget):
    """`large` is for a screen of its own; otherwise it fits a narrow column."""

    def __init__(self, conductor: Conductor, *, large: bool) -> None:
        super().__init__()
        self._conductor, self._large = conductor, large
        self._place, self._phase = label(role="heading"), label(role="heading")
        self._progress = QProgressBar(textVisible=False, maximum=len(conductor.script))
        self.text = label(wrap=True)
        self.text.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Ignored)
        self.text.setMinimumHeight(84)
        self._hint = label(role="muted", wrap=True)
        self._hint.setMinimumHeight(36)
        self.next_button = button("", conductor.advance, "primary")
        scale = conductor.protocol.belief_scale
        self.ratings = [
            button(
                f"{point}\n{fill(words, 12)}" if large else str(point),
                partial(conductor.step, "rating", point),
            )
            for point, words in enumerate(scale, 1)
        ]
        self.others = {kind: button(kind.capitalize(), partial(conductor.step, kind)) for kind in KEYS}
        scale_row = QWidget()
        scale_row.setLayout(row(*self.ratings, spacing=10 if large else 6))
        self._controls = QStackedWidget()
        self._controls.setFixedHeight(112 if large else 44)
        for widget in (self.next_button, scale_row):
            self._controls.addWidget(widget)
        for each in self.ratings:
            each.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Expanding)
        for kind, each in self.others.items():
            each.setText(f"{each.text()}  ({KEYS[kind]})" if large else each.text())
            each.setToolTip(f"Key: {KEYS[kind]}")
        others = row(*self.others.values(), spacing=10 if large else 6)
        heading = row(self._place, STRETCH, self._phase)
        layout = column(heading, self._progress, self.text, self._hint, self._controls, others)
        layout.setStretchFactor(self.text, 1)
        self.setLayout(layout)
        for each in self.findChildren(QPushButton):
            each.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        if large:
            layout.setContentsMargins(64, 40, 64, 40)
            layout.setSpacing(18)
            self.setStyleSheet(
                "QLabel { font-size: 24px } QPushButton { font-size: 19px; padding: 10px 2px }"
            )
            self.next_button.setStyleSheet("font-size: 28px")
        else:
            self.setStyleSheet("QPushButton { padding: 7px 4px }")
        conductor.changed.connect(self._show)
        self._show()

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._fit()

    def _show(self) -> None:
        conductor = self._conductor
        at, count, scale = conductor.position, len(conductor.script), conductor.protocol.belief_scale
        name, action = PHASES[at.phase]
        hint = _HINTS[at.phase]
        if at.index is not None:
            text = conductor.script[at.index].text
        elif at.phase == "done":
            text = "That is all. Thank the subject."
        else:
            text = "Ask the subject to sit still and look ahead."
        if conductor.rest_left_s:
            action = f"{math.ceil(conductor.rest_left_s)} s to go"
        elif at.phase == "baseline":
            hint = "The time is up. Press Space or the pedal."
        if at.phase == "rating" and not self._large:
            hint = f"Did you believe it? Press 1 ({scale[0].lower()}) to {len(scale)} ({scale[-1].lower()})."
        self._place.setText(conductor.place)
        show_text(self._phase, name, "good" if conductor.course.running else "muted")
        self._progress.setValue(count if at.phase == "done" else at.index or 0)
        self._hint.setText(hint)
        self.next_button.setText(action)
        self.next_button.setEnabled(at.phase in ADVANCE and not conductor.rest_left_s)
        self._controls.setCurrentIndex(at.phase == "rating")
        self._controls.setVisible(at.phase != "done")
        for kind, each in self.others.items():
            each.setEnabled(kind in at.allowed or (kind == "skip" and at.phase == "baseline"))
        restyle(self.text, "tone", "muted" if at.phase == "rating" else None)
        if text != self.text.text():
            self.text.setText(text)
            self._fit()

    def _fit(self) -> None:
        """As large as suits the view, and smaller for a text that would not fit."""
        room = self.text.width() * self.text.height()
        largest = self.width() / 24 if self._large else 21
        size = max(11, min(largest, math.sqrt(room / (1.1 * max(1, len(self.text.text()))))))
        self.text.setStyleSheet(f"font-size: {size:.0f}px; font-weight: 500")


class InterviewerWindow(QWidget):
    """Fills another screen than the operator's, if there is one."""

    def __init__(self, operator: QWidget, conductor: Conductor) -> None:
        super().__init__(operator, Qt.WindowType.Window)
        self.setWindowTitle("Pulsebooth: interviewer")
        self.setMinimumSize(900, 520)
        self.prompter = Prompter(conductor, large=True)
        self.setLayout(column(self.prompter))
        self._operator = operator
        if others := [screen for screen in QGuiApplication.screens() if screen is not operator.screen()]:
            self.setScreen(others[0])
            self.setGeometry(others[0].geometry())
            self.showFullScreen()
        else:
            self.resize(1100, 620)
            self.show()

    def closeEvent(self, event: QCloseEvent) -> None:
        """It goes when the interview ends. Closing it earlier would uncover the operator's view."""
        event.setAccepted(not self._operator.isVisible())
