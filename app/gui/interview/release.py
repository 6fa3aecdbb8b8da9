"""The study page's way to make a release."""

import itertools
from pathlib import Path

from PySide6.QtWidgets import QWidget

from pulsebooth.app.gui.job_button import JobButton
from pulsebooth.app.gui.widgets import choose_folder, tell


class ReleaseButton(JobButton):
    def __init__(self, parent: QWidget | None = None) -> None:
        super().__init__("Release…", self._ask, lambda summary: tell(self, summary), parent)
        self.setToolTip("Write a dataset for other labs, with only the subjects who agreed to share")
        self.set_study(None)

    def set_study(self, folder: Path | None) -> None:
        self._study = folder
        self.setEnabled(folder is not None or self.job.running)

    def release_in(self, folder: Path) -> None:
        places = (folder / f"release-{number}" for number in itertools.count(1))
        self.start("release", self._study, out=next(place for place in places if not place.exists()))

    def _ask(self) -> None:
        if folder := choose_folder(self, "Where the release’s folder is made"):
            self.release_in(folder)
