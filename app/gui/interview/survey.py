"""The subject's own view. It covers the operator's window, and shows no rating and no vitals."""

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QDialog, QGridLayout, QWidget

from pulsebooth.app.gui.interview.step import Options, Step, scrolling
from pulsebooth.app.gui.widgets import STRETCH, button, card, column, confirm, label, show_text
from pulsebooth.pipeline.derive.answers.marks import session_marks
from pulsebooth.pipeline.interview.progression import fold
from pulsebooth.pipeline.interview.session import Session
from pulsebooth.pipeline.interview.study import Study

DEEDS = {"truth": "I told the truth", "lie": "I lied"}
"""Not yes and no, which would be taken for answers to the question beside them."""


class Survey(QDialog):
    """Accepted once it is stored. Escape leaves it for later."""

    def __init__(self, parent: QWidget, study: Study, session: Session) -> None:
        super().__init__(parent)
        self.setWindowTitle("Pulsebooth: survey")
        self.setModal(True)
        self._study, self._session = study, session
        protocol = study.protocol(session.protocol_version)
        self._scale = protocol.convincing_scale
        self.followed: dict[str, Options] = {}
        self._instructed: dict[str, str] = {}
        self.convincing: dict[str, Options] = {}
        self.claimed: Options | None = None
        answers = fold(session_marks(session)).answers
        answered = {key for key, answer in answers.items() if answer.status == "answered"}

        grid = QGridLayout()
        grid.setHorizontalSpacing(24)
        grid.setVerticalSpacing(12)
        headings = (
            "",
            "QUESTION",
            "YOU WERE TO",
            "WHAT DID YOU DO?",
            "HOW CONVINCING WERE YOU?" if self._scale else "",
        )
        for across, heading in enumerate(headings if protocol.lies else ()):
            grid.addWidget(label(heading, "caption"), 0, across)
        for item in study.assignment(session.id):
            key, down = item.question.id, item.number
            if key not in answered or (item.assigned and not protocol.lies):
                continue
            grid.addWidget(label(str(item.number), "muted"), down, 0)
            grid.addWidget(label(item.question.text, wrap=True), down, 1)
            if item.assigned:
                grid.addWidget(
                    label("Lie", "heading") if item.assigned == "lie" else label("Tell the truth"), down, 2
                )
                self.followed[key] = Options(DEEDS.values())
                self._instructed[key] = DEEDS[item.assigned]
                grid.addWidget(self.followed[key], down, 3)
            elif protocol.claim:
                self.claimed = Options(protocol.claim.payouts)
                grid.addWidget(label("What did you report?"), down, 2)
                grid.addWidget(self.claimed, down, 3)
            if item.assigned == "lie" and self._scale:
                self.convincing[key] = Options(self._scale)
                grid.addWidget(self.convincing[key], down, 4)
        grid.setColumnStretch(1, 1)

        self._left = label(role="muted")
        self.finish_button = button("Finish", self._finish, "primary")
        self.finish_button.setAutoDefault(False)
        step = Step("A few questions about your answers", "The interviewer will not see what you enter here.")
        step.lay_out(scrolling(column(card(grid, 22))), STRETCH, self._left, self.finish_button, short=True)
        self.setLayout(column(step))
        for options in self.findChildren(Options):
            options.group.buttonToggled.connect(self._count)
        self._count()
        self.setGeometry(parent.window().geometry())
        self.setWindowState(Qt.WindowState.WindowFullScreen)

    def _count(self) -> int:
        for key, options in self.convincing.items():
            options.setEnabled(self.followed[key].value != DEEDS["truth"])
        left = sum(options.isEnabled() and options.value is None for options in self.findChildren(Options))
        show_text(self._left, f"{left} still to answer" if left else "Thank you. That is all.")
        return left

    def _finish(self) -> None:
        if self._count() and not confirm(
            self, "Some answers are missing. Finish without them?", "Finish", "Go back"
        ):
            return
        followed = {
            key: each.value == self._instructed[key] for key, each in self.followed.items() if each.value
        }
        convincing = {
            key: self._scale.index(each.value) + 1
            for key, each in self.convincing.items()
            if each.value and each.isEnabled()
        }
        self._study.submit_survey(
            self._session.id, followed, convincing, self.claimed.value if self.claimed else None
        )
        self.accept()
