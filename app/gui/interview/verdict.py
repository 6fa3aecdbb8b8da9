"""Whether each answer can be used, while the subject is still there. It shows no label."""

from concurrent.futures import Future
from typing import Any

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QHeaderView, QProgressBar

from pulsebooth.app.fault_log import explain
from pulsebooth.app.gui import theme
from pulsebooth.app.gui.interview.judging import Rows, update_answers
from pulsebooth.app.gui.interview.quality import QUALITY_TONES, quality_cell
from pulsebooth.app.gui.interview.step import Step
from pulsebooth.app.gui.interview.stills import Stills
from pulsebooth.app.gui.table import Cell, Table
from pulsebooth.app.gui.widgets import (
    STRETCH,
    button,
    card,
    column,
    confirm,
    label,
    row,
    show_text,
    showing_errors,
)
from pulsebooth.app.station import StationState
from pulsebooth.pipeline.core.locks import BusyError
from pulsebooth.pipeline.derive.answers.quality import overall
from pulsebooth.pipeline.interview.session import QUALITY_WORDS
from pulsebooth.pipeline.interview.study import Study

_WORST_FIRST = ("unusable", "gaps", "usable")


class Verdict(Step):
    resumed = Signal()
    passed = Signal()
    left = Signal()

    def __init__(self, study: Study, session_id: str) -> None:
        self._study, self._session = study, study.session(session_id)
        guidance = "This is about the recording, not the person. Read it before the subject leaves."
        super().__init__(f"The recording of {self._session.subject}", guidance, "Verdict")
        self._work: Future[Rows] | None = None
        self._previewing = False
        self.shown = False
        self.headline, self._summary = label("Saving and checking…", "title"), label(wrap=True)
        self._busy = QProgressBar(textVisible=False, maximum=0)
        headings = ("No.", "Question", "Verdict", "Lost", "Sync", "Face", "Oximeter", "Sound")
        self._rows: Rows = []
        self.table = Table(*headings, selectable=True, wide=1)
        self.table.itemSelectionChanged.connect(self._show_stills)
        self.stills = Stills()
        self.table.setWordWrap(True)
        # Qt wraps text without regard to padding at the sides, and would then cut its last words off.
        self.table.setStyleSheet(
            "QTableView::item { padding: 5px 0 } QHeaderView::section { padding: 6px 3px }"
        )
        self.table.verticalHeader().setMinimumSectionSize(36)
        self.table.verticalHeader().setSectionResizeMode(QHeaderView.ResizeMode.ResizeToContents)
        self.resume_button = button("Resume the interview", self.resumed.emit, "primary")
        self.end_button = button("End it here", self._end)
        survey = (
            self._session.state != "complete" and study.protocol(self._session.protocol_version).has_survey
        )
        self.next_button = button(
            "Hand over for the survey" if survey else "Payment", self.passed.emit, "primary"
        )
        body = column(
            card(column(self.headline, self._summary, self._busy, spacing=4), 18), card(column(self.table))
        )
        body.setStretch(1, 1)
        buttons = (self.end_button, self.resume_button, self.next_button)
        self.lay_out(row(body, self.stills), button("Back to the study", self.left.emit), STRETCH, *buttons)
        for each in buttons:
            each.hide()

    def refresh(self, state: StationState) -> None:
        """Everything but sync is shown as soon as the take is saved, because aligning it takes longer."""
        self.stills.work()
        phase = state.take.phase if state.take and state.take.session == self._session.id else "done"
        if self._work and self._work.done():
            work, self._work = self._work, None
            if not isinstance(work.exception(), BusyError):  # Otherwise a take is still being recovered.
                self._show(work)
        due = phase in ("done", "failed") or (phase == "aligning" and not self._previewing)
        if due and not self._work and not self.shown:
            self._previewing = phase == "aligning"
            self._work = update_answers(self._study, self._session.id, preview=self._previewing)
            self._offer()

    def _offer(self) -> None:
        self._session = session = self._study.session(self._session.id)
        self.resume_button.setVisible(not session.ended and not session.withdrawn)
        self.end_button.setVisible(not session.ended)
        self.next_button.setVisible(session.ended)

    def _show(self, work: Future[Rows]) -> None:
        self.shown = not self._previewing
        self._busy.setVisible(self._previewing)
        if error := work.exception():
            show_text(self.headline, "The recording could not be checked", "bad")
            self._summary.setText(explain(error))
            return
        self._rows = rows = work.result()
        self.table.fill(map(_cells, rows))
        qualities = [each["quality"] for each in rows]
        if not any(qualities):
            self.stills.hide()
        elif self.table.currentRow() < 0:
            self.table.selectRow(qualities.index(next(each for each in _WORST_FIRST if each in qualities)))
        counts = [
            f"{qualities.count(key)} {words.lower()}"
            for key, words in QUALITY_WORDS.items()
            if key in qualities
        ]
        counts += [f"{qualities.count(None)} without an answer"] if None in qualities else []
        self._summary.setText(f"{len(rows)} questions: {', '.join(counts)}." if len(rows) > 1 else "")
        if self._session.ended:
            verdict = overall(qualities)
            pending = ", with sync still being measured" if self._previewing else ""
            show_text(self.headline, QUALITY_WORDS[verdict] + pending, QUALITY_TONES[verdict])
        else:
            show_text(self.headline, "The interview is not finished", "warning")

    def _show_stills(self) -> None:
        answer = self._rows[self.table.currentRow()]
        if answer["quality"]:
            middle_s = (answer["answer_start_s"] + answer["answer_end_s"]) / 2
            caption = f"Answer {answer['number']}, read back from the disk"
            with showing_errors(self):
                self.stills.show_moment(self._session.folder / answer["take"], middle_s, caption)

    def _end(self) -> None:
        if confirm(self, "End this interview? It cannot be resumed afterwards.", "End it"):
            self._study.end_interview(self._session.id)
            self._work, self._previewing, self.shown = None, False, False


def _cells(answer: dict[str, Any]) -> list[Cell]:
    def figure(column: str, pattern: str) -> Cell:
        if answer[column] is None:
            return ("–" if answer["quality"] else ""), theme.MUTED
        return pattern.format(answer[column]).replace("-", "−")

    return [
        str(answer["number"]),
        " ".join(answer["text"].split()) + (f"\n→ {answer['faults']}" if answer["faults"] else ""),
        quality_cell(answer["quality"], answer["status"].replace("_", " ").capitalize()),
        figure("lost_share", "{:.1%}"),
        figure("sync_error_ms", "±{:.1f} ms"),
        figure("face_share", "{:.0%}"),
        figure("oximeter_share", "{:.0%}"),
        figure("audio_dbfs", "{:.0f} dBFS"),
    ]
