"""Brings up the interview's views whenever the engine records one, so that a new window finds its place."""

from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, cast

from PySide6.QtCore import QObject
from PySide6.QtWidgets import QWidget

from pulsebooth.app.gui.interview.conductor import Conductor
from pulsebooth.app.gui.interview.judging import update_answers
from pulsebooth.app.gui.interview.panel import InterviewPanel
from pulsebooth.app.gui.interview.prompter import InterviewerWindow
from pulsebooth.app.gui.widgets import STRETCH, button, label, row
from pulsebooth.app.station import StationLink, StationState
from pulsebooth.pipeline.core.errors import PulseboothError
from pulsebooth.pipeline.interview.study import Study, find_session

if TYPE_CHECKING:  # The window imports this module, and the pages only when they are asked for.
    from pulsebooth.app.gui.dashboard.page import Dashboard
    from pulsebooth.app.gui.interview.page import StudyPage
    from pulsebooth.app.gui.window import MainWindow


class InterviewFlow(QObject):
    def __init__(self, window: MainWindow, station: StationLink) -> None:
        super().__init__(window)
        self._window, self._station = window, station
        self.conductor: Conductor | None = None
        self.panel: InterviewPanel | None = None
        self.interviewer: InterviewerWindow | None = None
        self._judged: Path | None = None
        self.tour_button = button("Try an interview", self._begin_tour, "primary")
        invitation = label("Consent, four questions, a verdict and a survey, in about two minutes.", "muted")
        offer = row(label("New here?", "heading"), invitation, STRETCH, self.tour_button, spacing=14)
        offer.setContentsMargins(16, 10, 12, 0)
        self.tour = QWidget()
        self.tour.setLayout(offer)
        self._dashboard = cast("Dashboard", window.page("Live"))
        window.polled.connect(self._follow)

    @property
    def _study_page(self) -> StudyPage:
        return cast("StudyPage", self._window.page("Study"))

    def _follow(self, state: StationState) -> None:
        interview = state.interview
        idle_demo = state.demo and interview.study is not None and not state.recording
        self.tour.setVisible(idle_demo and not self._dashboard.isHidden())
        take = state.take
        if take and take.session and take.phase == "done" and take.path != self._judged:
            self._judged = take.path
            # Wherever the operator has gone by now, the session gets its table and its verdict.
            with suppress(PulseboothError):  # It may have been erased.
                if found := find_session(take.path):
                    update_answers(found[0], take.session)
        if self.conductor and self.conductor.session.id != interview.session:
            self._end(self.conductor)
        elif self.conductor and self.panel:
            self.conductor.follow(state)
            self.panel.refresh(state)
        elif interview.study and interview.session:
            conductor = Conductor(self._window, self._station, Study(interview.study), interview.session)
            self._begin(conductor, docked=interview.docked)

    def _begin(self, conductor: Conductor, *, docked: bool) -> None:
        self.conductor = conductor
        self.panel = InterviewPanel(self._station, conductor, docked=docked)
        self._dashboard.side.addWidget(self.panel)
        self._study_page.analysis.set_interviewing(True)
        self._window.pin_page("Live")
        self.interviewer = None if docked else InterviewerWindow(self._window, conductor)

    def _end(self, conductor: Conductor) -> None:
        views: tuple[QWidget | None, ...] = (self.panel, self.interviewer)
        self.conductor = self.panel = self.interviewer = None
        for view in filter(None, views):
            view.hide()
            view.deleteLater()
        conductor.release()
        self._study_page.analysis.set_interviewing(False)
        self._window.pin_page(None)
        self._window.show_page("Study")
        self._study_page.show_verdict(conductor.session.id)

    def _begin_tour(self) -> None:
        self._window.show_page("Study")
        self._study_page.show_registration()
