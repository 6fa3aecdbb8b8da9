"""A button that runs a command, shows how far it is, and stops it when pressed again."""

from collections.abc import Callable
from pathlib import Path

from PySide6.QtWidgets import QPushButton, QWidget

from pulsebooth.app.gui.jobs import Job, JobResult
from pulsebooth.app.gui.widgets import showing_errors, tell


class JobButton(QPushButton):
    """`begin` asks what it needs and calls `start`. `done` gets what the command printed."""

    def __init__(
        self,
        text: str,
        begin: Callable[[], object],
        done: Callable[[str], object],
        parent: QWidget | None = None,
    ) -> None:
        super().__init__(text, parent)
        self._text, self._begin, self._done = text, begin, done
        self.out: Path | None = None
        self.job = Job(self)
        self.job.progress.connect(lambda share: self.setText(f"Stop at {share:.0%}"))
        self.job.finished.connect(self._finish)
        self.clicked.connect(self._press)

    def start(self, *arguments: object, out: Path | None = None) -> None:
        self.out = out
        self.job.start(*arguments, *([f"--out={out}"] if out else []))
        self.setText("Stop")

    def _press(self) -> None:
        if self.job.running:
            self.job.cancel()
        else:
            with showing_errors(self):
                self._begin()

    def _finish(self, result: JobResult) -> None:
        self.setText(self._text)
        if result.ok:
            self._done(result.output)
            return
        if self.out:
            from pulsebooth.pipeline.export.outputs import clear_partial

            clear_partial(self.out)
        if not result.cancelled:
            tell(self, result.error)
