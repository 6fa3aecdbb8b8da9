"""The storage page: where each session's copies are, and backup, archive and restore."""

import shutil
from pathlib import Path

from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QFrame, QProgressBar, QWidget

from pulsebooth.app.gui import theme
from pulsebooth.app.gui.jobs import Job, JobResult
from pulsebooth.app.gui.table import Cell, Table
from pulsebooth.app.gui.widgets import (
    GAP,
    STRETCH,
    button,
    card,
    choose_folder,
    column,
    confirm,
    label,
    row,
    show_text,
)
from pulsebooth.app.station import StationLink, StationState
from pulsebooth.pipeline.core.errors import PulseboothError, describe
from pulsebooth.pipeline.interview.copies import Copy, copies
from pulsebooth.pipeline.interview.session import Session
from pulsebooth.pipeline.interview.study import Study
from pulsebooth.pipeline.safekeeping.backup import DoubtfulTargetError, check_target
from pulsebooth.pipeline.safekeeping.copying import take_bytes


class StoragePage(QWidget):
    def __init__(self, station: StationLink) -> None:
        super().__init__()
        self._study: Path | None = None
        self._target: Path | None = None
        self._doing = ""
        self._bar = QProgressBar(maximum=1000, textVisible=False)
        self._job = Job(self)
        self._job.finished.connect(self._finish)
        self._job.progress.connect(lambda share: self._bar.setValue(round(1000 * share)))

        self._title, self._summary = label(role="title"), label(role="muted", wrap=True)
        self._erased = label(role="alert", wrap=True)
        self.table = Table("Subject", "Takes", "Size", "Archived", "Backup")
        self._place = label(wrap=True)
        self.back_up = button("Back up now", self._back_up, "primary")
        self.check = button("Recheck", lambda: self._back_up("--check"))
        self.choose = button("Choose disk…", self._choose)
        self.archive = button("Archive all takes", lambda: self._start("Archiving", "archive", self._study))
        self.restore = button("Restore…", self._restore)
        self.stop = button("Stop", self._stop)
        self.status = label(wrap=True)

        self._actions = QWidget()
        self._actions.setFixedWidth(460)
        self._actions.setLayout(
            column(
                _section(
                    "Back up",
                    "Copies new takes and the registry to another disk, and reads them back. Recheck also "
                    "reads the earlier copies, and mends them.",
                    self.back_up,
                    self.check,
                    self.choose,
                    note=self._place,
                ),
                _section(
                    "Archive",
                    "Recompresses the video to FFV1, still lossless. An original is deleted only after "
                    "every frame has been checked. It is slow, so leave it overnight.",
                    self.archive,
                ),
                _section(
                    "Restore",
                    "Makes a study again from a backup, or mends damaged takes. Erased subjects stay erased.",
                    self.restore,
                ),
                STRETCH,
            )
        )
        running = row(column(self.status, self._bar), self.stop)
        running.setStretch(0, 1)
        sessions = card(column(self._title, self._summary, self._erased, self.table, running))
        layout = row(sessions, self._actions)
        layout.setContentsMargins(GAP, GAP, GAP, GAP)
        self.setLayout(layout)

    def refresh(self, state: StationState) -> None:
        if state.interview.study != self._study:
            self._study, self._target = state.interview.study, None
            self._read_study()
        busy = self._job.running
        for widget in (self.back_up, self.check, self.choose, self.archive):
            widget.setEnabled(not busy and self._study is not None)
        self.restore.setEnabled(not busy)
        self.stop.setVisible(busy)
        self._bar.setVisible(busy)
        if busy:
            paused = f"{self._doing} is paused until the recording ends."
            show_text(self.status, paused if state.recording else f"{self._doing}… {self._bar.text()}")

    def showEvent(self, event: QShowEvent) -> None:
        self._read_study()

    def _read_study(self) -> None:
        self._title.setText("No study is open")
        self._summary.setText("Open one on the Study page, or restore one from its backup.")
        self._erased.hide()
        self.table.fill([])
        try:
            if self._study:
                self._show_study(Study(self._study))
        except (PulseboothError, OSError) as error:
            self._summary.setText(describe(error))
        self._place.setText(f"To {self._target}" if self._target else "No backup disk is chosen yet.")

    def _show_study(self, study: Study) -> None:
        sessions = [session for session in study.sessions() if session.takes]
        backups = [copy for copy in copies(study) if copy.kind.endswith("backup")]
        if backups and not self._target:
            self._target = Path(backups[-1].place).parent
        self._title.setText(study.name)
        self._summary.setText(
            f"{sum(session.backed_up for session in sessions)} of {len(sessions)} sessions are backed up. "
            f"{_size(shutil.disk_usage(study.folder).free)} free in {study.folder}"
        )
        self.table.fill(
            _cells(session, [c for c in backups if c.session == session.id]) for session in sessions
        )
        if places := sorted({copy.place for copy in backups if copy.erased}):
            self._erased.setText("\n".join(["To remove erased subjects, back up again to:", *places]))
            self._erased.show()

    def _choose(self) -> bool:
        if folder := choose_folder(self, "A folder on the backup disk", self._target):
            self._target = folder
            self._read_study()
        return bool(folder)

    def _back_up(self, *options: str) -> None:
        if not (self._target or self._choose()) or not (self._study and self._target):
            return
        try:
            check_target(self._study, self._target)
        except DoubtfulTargetError as doubt:
            question = f"{doubt.args[0]}\n\nIf the backup disk is not connected, cancel and connect it."
            if not confirm(self, question, "Start a new backup here"):
                return
            options = (*options, "--force")
        self._start("Backing up", "backup", self._study, self._target, *options)

    def _restore(self) -> None:
        if (backup := choose_folder(self, "The backup to restore", self._target)) and (
            place := choose_folder(self, "An empty folder, or the study to mend", self._study)
        ):
            self._start("Restoring", "restore", backup, place)

    def _start(self, doing: str, *arguments: object) -> None:
        self._doing = doing
        self._bar.setValue(0)
        self._job.start(*arguments)

    def _stop(self) -> None:
        self._job.cancel()
        show_text(self.status, f"{self._doing} was stopped. Start it again to carry on.", "warning")

    def _finish(self, result: JobResult) -> None:
        lines = f"{result.output}\n{result.error}".strip().splitlines()
        more = [f"…and {len(lines) - 6} more."] if len(lines) > 6 else []
        show_text(self.status, "\n".join(lines[:6] + more), "good" if result.ok else "bad")
        self._read_study()


def _section(heading: str, text: str, *buttons: QWidget, note: QWidget | None = None) -> QFrame:
    notes = [note] if note else []
    return card(
        column(label(heading, "heading"), label(text, "muted", wrap=True), *notes, row(*buttons, STRETCH))
    )


def _cells(session: Session, backups: list[Copy]) -> list[Cell]:
    archived, recorded = (len([*session.folder.glob(f"take-*/[!.]*/[0-9]*.{end}")]) for end in ("mkv", "nut"))
    backup: Cell = ("Incomplete" if backups else "None", theme.WARNING)
    if whole := [copy for copy in backups if copy.kind == "backup"]:
        backup = ("; ".join(f"{copy.made[:10]}  {Path(copy.place).parent}" for copy in whole), theme.GOOD)
    return [
        session.subject,
        str(len(session.takes)),
        _size(sum(map(take_bytes, session.takes))),
        ("Partly" if recorded else "Yes") if archived else ("No", theme.MUTED),
        backup,
    ]


def _size(size: float) -> str:
    return f"{size / 1e9:,.1f} GB" if size >= 1e9 else f"{size / 1e6:.0f} MB"
