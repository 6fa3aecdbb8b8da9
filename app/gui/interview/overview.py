"""Every session of the open study, and what each still lacks."""

from PySide6.QtCore import Signal
from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QLineEdit, QWidget

from pulsebooth.app.gui import theme
from pulsebooth.app.gui.interview.details import Details, local_time
from pulsebooth.app.gui.interview.quality import quality_cell
from pulsebooth.app.gui.interview.step import Step
from pulsebooth.app.gui.table import Cell, Table
from pulsebooth.app.gui.widgets import STRETCH, button, card, column, confirm, label, row, show_text
from pulsebooth.pipeline.interview.copies import copies, forget_copy
from pulsebooth.pipeline.interview.session import Session
from pulsebooth.pipeline.interview.study import Study

_LISTED_COPIES = 4


class Overview(Step):
    registering = Signal()
    revising = Signal()
    switching = Signal()

    def __init__(self, study: Study, tools: QWidget, selected: str | None = None) -> None:
        protocol = f"{study.protocol().summary} · protocol version {study.protocol_version}"
        practice = "For practice only · " if study.demo else ""
        super().__init__(study.name, f"{practice}{protocol} · {study.folder}")
        self._study, self._selected = study, selected
        self._sessions: list[Session] = []
        self._counts = label(role="heading")
        self.search = QLineEdit(placeholderText="Find an id, or what is to do", clearButtonEnabled=True)
        self.search.setFixedWidth(260)
        self.table = Table("Subject", "Registered", "State", "Recording", "To do", selectable=True)
        self.details = Details(study)
        self.register_button = button("Register a subject", self.registering.emit, "primary")
        self.remaining = label(wrap=True)
        self.dealt_button = button("I have dealt with these", self._forget_copies)
        warning = row(self.remaining, self.dealt_button)
        warning.setStretch(0, 1)
        self._warning = card(warning)

        sessions = card(column(row(self._counts, STRETCH, self.search), self.table), 16)
        body = column(self._warning, row(sessions, self.details, spacing=16), spacing=16)
        body.setStretch(1, 1)
        others = button("Another study…", self.switching.emit), button("Protocol…", self.revising.emit)
        self.lay_out(body, *others, tools, STRETCH, self.register_button)
        tools.show()
        self.table.itemSelectionChanged.connect(self._select)
        self.table.itemActivated.connect(self.details.go_on)
        self.search.textChanged.connect(self._fill)
        self.details.changed.connect(self.reload)

    def showEvent(self, event: QShowEvent) -> None:
        self.reload()  # Other pages review sessions and back them up.

    def reload(self) -> None:
        self._sessions = self._study.sessions()[::-1]
        complete = sum(session.state == "complete" for session in self._sessions)
        self._counts.setText(f"{len(self._sessions):,} registered, {complete:,} complete")
        if not self._sessions:
            self._counts.setText("Nobody is registered yet")
        self._remaining = [copy for copy in copies(self._study) if copy.erased][:_LISTED_COPIES]
        places = "".join(f"\n• The {copy}" for copy in self._remaining)
        show_text(self.remaining, f"Erased subjects are still in other places:{places}", "warning")
        self._warning.setVisible(bool(self._remaining))
        self._fill()

    def _fill(self) -> None:
        wanted = self.search.text().strip().casefold()
        self._shown = [
            s for s in self._sessions if wanted in f"{s.subject} {s.id} {s.state} {s.to_do}".casefold()
        ]
        places = {session.id: place for place, session in enumerate(self._shown)}
        unfinished = (s.id for s in self._shown if s.state == "interrupted" and not s.withdrawn)
        place = places.get(self._selected or next(unfinished, ""), 0)
        self.table.fill(map(_cells, self._shown))
        self.table.selectRow(place)
        self._select()

    def _select(self) -> None:
        place = self.table.currentRow()
        session = self._shown[place] if 0 <= place < len(self._shown) else None
        self._selected = session.id if session else None
        self.details.show_session(session)

    def _forget_copies(self) -> None:
        if confirm(
            self, "Has the erased subjects’ data been deleted in each place listed?", "Yes, all of it"
        ):
            for copy in self._remaining:
                forget_copy(self._study, copy.session, copy.place)
            self.reload()


def _cells(session: Session) -> list[Cell]:
    state = "Withdrawn" if session.withdrawn else session.state.capitalize()
    colour = theme.WARNING if state == "Interrupted" else theme.MUTED if session.withdrawn else theme.TEXT
    return [
        session.subject,
        (local_time(session.registered), theme.MUTED),
        (f"{state} (rehearsal)" if session.rehearsal else state, colour),
        quality_cell(session.verdict if session.ended else None),
        session.to_do.capitalize(),
    ]
