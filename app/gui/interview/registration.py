"""Consent, and only then the subject's details."""

from PySide6.QtCore import Signal
from PySide6.QtGui import QResizeEvent
from PySide6.QtWidgets import QBoxLayout, QCheckBox, QLayout, QLineEdit

from pulsebooth.app.gui.interview.step import Step, drop_down, form, scrolling
from pulsebooth.app.gui.interview.terms import Terms
from pulsebooth.app.gui.widgets import STRETCH, button, card, column, label, row
from pulsebooth.app.station import StationState
from pulsebooth.pipeline.interview.study import Study
from pulsebooth.pipeline.interview.subjects import Consent

SHARE = "The recordings may be shared with other researchers"
PUBLISH_IMAGES = "Pictures of the subject may be published"
_PRACTICE = "Always, in a study that the demo made."
_STACKED_FROM_PX = 920


class Registration(Step):
    registered = Signal(str)
    left = Signal()

    def __init__(self, study: Study, *, demo: bool) -> None:
        guidance = "Tick what the subject has agreed to on the signed form. Nothing is recorded before that."
        if demo:
            guidance = "The demo's subject is simulated and agrees to everything: tick the first two boxes."
        super().__init__("Register a subject", guidance, "Consent")
        self._study, protocol = study, study.protocol()
        self.record = QCheckBox("The subject agrees to be recorded")
        self.interviewer = QCheckBox("The interviewer agrees to have their voice recorded")
        self.share = QCheckBox(SHARE)
        self.publish_images = QCheckBox(PUBLISH_IMAGES)
        self.rehearsal = QCheckBox("This is a rehearsal")
        self.rehearsal.setChecked(demo or study.demo)
        self.rehearsal.setEnabled(not self.rehearsal.isChecked())
        self.subject = QLineEdit(study.free_pseudonym(), maxLength=40)
        self.choices = {
            **{
                field.key: drop_down(("Prefer not to say", *field.options)) for field in protocol.demographics
            },
            **{field.key: drop_down(("Not recorded", *field.options)) for field in protocol.fields},
        }
        self.register_button = button("Register", self._register, "primary")

        consent = column(
            label(f"Consent, form version {protocol.consent_version}", "heading"),
            label("NEEDED TO GO ON", "caption"),
            _explained(self.record, "By every device of the rig, for the whole interview."),
            _explained(self.interviewer, "The microphone hears the questions too."),
            label("OPTIONAL", "caption"),
            _explained(self.share, "Without this, no release includes the subject."),
            _explained(self.publish_images, "A release tells its readers who agreed."),
            STRETCH,
            _explained(
                self.rehearsal, _PRACTICE if study.demo else "Releases and the analysis leave it out."
            ),
            spacing=14,
        )
        fields = [(field.label, self.choices[field.key]) for field in protocol.demographics + protocol.fields]
        reminder = (
            "Write this id on the consent form. That form is the only link to a name: none is stored here."
        )
        details = column(
            label("Subject", "heading"),
            form([("Subject id", self.subject), *fields]),
            label(reminder, "muted", wrap=True),
            STRETCH,
            spacing=16,
        )
        self._details = card(details, 22)
        self._cards = row(card(consent, 22), self._details, spacing=16)
        self.terms = Terms(protocol)
        body = row(scrolling(self._cards), self.terms, spacing=16)
        body.setStretch(0, 3)
        body.setStretch(1, 1)
        self.lay_out(body, button("Cancel", self.left.emit), STRETCH, self.register_button)
        for box in (self.record, self.interviewer):
            box.toggled.connect(self._offer)
        self._offer()

    def refresh(self, state: StationState) -> None:
        self.terms.refresh(state)

    def resizeEvent(self, event: QResizeEvent) -> None:
        way = QBoxLayout.Direction
        self._cards.setDirection(way.TopToBottom if self.height() >= _STACKED_FROM_PX else way.LeftToRight)

    def _offer(self) -> None:
        agreed = self.record.isChecked() and self.interviewer.isChecked()
        self._details.setEnabled(agreed)
        self.register_button.setEnabled(agreed)

    def _register(self) -> None:
        consent = Consent(self.record.isChecked(), self.share.isChecked(), self.publish_images.isChecked())
        choices = {
            key: box.currentText() if box.currentIndex() else None for key, box in self.choices.items()
        }
        session = self._study.register(
            consent, choices, self.subject.text(), rehearsal=self.rehearsal.isChecked()
        )
        self.registered.emit(session.id)


def _explained(box: QCheckBox, meaning: str) -> QLayout:
    note = label(meaning, "muted", wrap=True)
    note.setIndent(27)  # under the box's text
    return column(box, note, spacing=2)
