"""The study page: one step at a time, each built afresh, so nothing of one subject stays for the next."""

from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, cast

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QWidget

from pulsebooth.app.gui.interview.analysis import AnalysisPanel
from pulsebooth.app.gui.interview.briefing import Briefing
from pulsebooth.app.gui.interview.judging import update_answers
from pulsebooth.app.gui.interview.overview import Overview
from pulsebooth.app.gui.interview.payment import Payment
from pulsebooth.app.gui.interview.registration import Registration
from pulsebooth.app.gui.interview.release import ReleaseButton
from pulsebooth.app.gui.interview.setup import Setup
from pulsebooth.app.gui.interview.step import Step
from pulsebooth.app.gui.interview.survey import Survey
from pulsebooth.app.gui.interview.verdict import Verdict
from pulsebooth.app.gui.interview.welcome import Welcome
from pulsebooth.app.gui.widgets import column, row, showing_errors
from pulsebooth.app.station import StationLink, StationState
from pulsebooth.pipeline.interview.study import Study

if TYPE_CHECKING:  # The window builds its pages, and imports each only when it is asked for.
    from pulsebooth.app.gui.review.page import ReviewPage
    from pulsebooth.app.gui.window import MainWindow


class StudyPage(QWidget):
    def __init__(self, station: StationLink) -> None:
        super().__init__()
        self._station = station
        self._folder: Path | None = None
        self.analysis, self._release = AnalysisPanel(), ReleaseButton()
        self._tools = QWidget(self)  # They run jobs, so they outlive the overview that shows them.
        self._tools.setLayout(row(self._release, self.analysis))
        self._tools.hide()
        self._layout = column()
        self.setLayout(self._layout)
        self.step: Step = self._welcome()
        self._layout.addWidget(self.step)

    @property
    def _study(self) -> Study:
        assert self._folder
        return Study(self._folder)

    def refresh(self, state: StationState) -> None:
        if state.interview.study != self._folder:
            self._folder = state.interview.study
            self.show_overview()
        self.analysis.check_report()
        self.step.refresh(state)

    def open_study(self, folder: Path) -> None:
        with showing_errors(self):
            self._station.open_study(folder)
            self._folder = self._station.state().interview.study
            self.show_overview()

    def show_overview(self, selected: str | None = None) -> None:
        if not self._folder:
            self._show(self._welcome())
            return
        self.analysis.set_study(self._folder)
        self._release.set_study(self._folder)
        step = Overview(study := self._study, self._tools, selected)
        step.registering.connect(self.show_registration)
        step.revising.connect(partial(self.show_setup, study))
        step.switching.connect(lambda: self._show(self._welcome()))
        step.details.continued.connect(self.continue_session)
        step.details.reviewing.connect(self._review)
        self._show(step)

    def show_setup(self, study: Study | None = None) -> None:
        step = Setup(study, demo=self._station.state().demo)
        step.saved.connect(self.open_study)
        step.left.connect(self.show_overview)
        self._show(step)

    def show_registration(self) -> None:
        step = Registration(self._study, demo=self._station.state().demo)
        step.registered.connect(self.show_briefing)
        step.left.connect(self.show_overview)
        self._show(step)

    def continue_session(self, session_id: str) -> None:
        registered = self._study.session(session_id).state == "registered"
        (self.show_briefing if registered else self.show_verdict)(session_id)

    def show_briefing(self, session_id: str) -> None:
        step = Briefing(self._station, study := self._study, study.session(session_id))
        step.left.connect(partial(self.show_overview, session_id))
        self._show(step)

    def show_verdict(self, session_id: str) -> None:
        step = Verdict(self._study, session_id)
        step.resumed.connect(partial(self.show_briefing, session_id))
        step.passed.connect(partial(self._settle, session_id))
        step.left.connect(partial(self.show_overview, session_id))
        self._show(step)

    def _review(self, take: Path) -> None:
        window = cast("MainWindow", self.window())
        with showing_errors(self):
            cast("ReviewPage", window.page("Review")).open(take)
            window.show_page("Review")

    def _settle(self, session_id: str) -> None:
        """The survey if it is still due, and then the payment."""
        study = self._study
        session = study.session(session_id)
        if session.state == "recorded":
            survey = Survey(self, study, session)
            survey.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
            survey.accepted.connect(partial(update_answers, study, session_id))
            survey.accepted.connect(partial(self._settle, session_id))
            survey.show()
        else:
            step = Payment(study, session)
            step.left.connect(partial(self.show_overview, session_id))
            self._show(step)

    def _show(self, step: Step) -> None:
        if not step.isAncestorOf(self._tools):
            self._tools.setParent(self)
        self.step.hide()
        self.step.deleteLater()
        self.step = step
        self._layout.addWidget(step)
        step.show()
        step.refresh(self._station.state())

    def _welcome(self) -> Step:
        step = Welcome(can_go_back=self._folder is not None)
        step.creating.connect(self.show_setup)
        step.left.connect(self.show_overview)
        step.chosen.connect(self.open_study)
        return step
