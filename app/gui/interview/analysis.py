"""The study page's way to analyse the study. It shows no result: those are in the report."""

from datetime import datetime
from pathlib import Path

from PySide6.QtWidgets import QWidget

from pulsebooth.app.gui.jobs import Job, JobResult
from pulsebooth.app.gui.widgets import browse, button, label, row, show_text, tell

_REPORT = Path("derived", "analysis", "report.html")


class AnalysisPanel(QWidget):
    """Unavailable during an interview, which needs the processor and a blind interviewer."""

    def __init__(self, parent: QWidget | None = None) -> None:
        super().__init__(parent)
        self._study: Path | None = None
        self._interviewing = False
        self._written: datetime | None = None
        self._job = Job(self)
        self._job.finished.connect(self._finish)
        self._job.progress.connect(lambda share: self._show(f"Analysing: {share:.0%} of this step"))
        self.analyse_button = button("", self._start_or_stop)
        self.open_button = button("Open the report", self._open)
        self.status = label(role="muted")
        self.setLayout(row(self.analyse_button, self.open_button, self.status))
        self._show()

    def set_study(self, folder: Path | None) -> None:
        if folder != self._study:
            self._job.cancel()
            self._study = folder
            self._show()

    def set_interviewing(self, interviewing: bool) -> None:
        if interviewing != self._interviewing:
            self._interviewing = interviewing
            self._job.cancel()
            self._show("No analysis during an interview" if interviewing else "")

    def check_report(self) -> None:
        """Erasing a subject deletes the report."""
        if self._report_time() != self._written:
            self._show(self.status.text() if self._job.running else "")

    def _start_or_stop(self) -> None:
        if self._job.running:
            self._job.cancel()
            self._show("Stopped; finished sessions are kept")
        else:
            self._job.start("analyse", self._study, "--force")
            self._show("Analysing; new sessions take minutes each")

    def _finish(self, result: JobResult) -> None:
        if result.cancelled:
            return
        self._show()
        if not result.ok:
            tell(self, result.error)

    def _open(self) -> None:
        self.check_report()
        if self._study and self._written:
            browse(self, self._study / _REPORT)

    def _report_time(self) -> datetime | None:
        if self._study and (report := self._study / _REPORT).exists():
            return datetime.fromtimestamp(report.stat().st_mtime).astimezone()
        return None

    def _show(self, status: str = "") -> None:
        self._written = self._report_time()
        self.analyse_button.setText("Stop analysing" if self._job.running else "Analyse the study")
        self.analyse_button.setEnabled(self._study is not None and not self._interviewing)
        self.open_button.setVisible(
            self._written is not None and not self._job.running and not self._interviewing
        )
        show_text(self.status, status or (f"Written {self._written:%Y-%m-%d %H:%M}" if self._written else ""))
