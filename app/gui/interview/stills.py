"""Each camera's picture of one moment, read back from the disk, to see that the right thing was recorded."""

from pathlib import Path

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QWidget

from pulsebooth.app.gui.review.screens import Screen
from pulsebooth.app.gui.widgets import column, label
from pulsebooth.pipeline.recording.take import open_take


class Stills(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self.setFixedWidth(340)
        self.screens: list[Screen] = []
        self._take: Path | None = None
        self._caption = label(role="muted")
        self._caption.setAlignment(Qt.AlignmentFlag.AlignCenter)
        self._layout = column(self._caption)
        self.setLayout(self._layout)

    def show_moment(self, take: Path, t_s: float, caption: str) -> None:
        if take != self._take:
            for screen in self.screens:
                screen.card.deleteLater()
            self._take, self.screens = take, [Screen(camera) for camera in open_take(take).videos]
            for place, screen in enumerate(self.screens):
                self._layout.insertWidget(place, screen.card, 1)
            self.setVisible(bool(self.screens))
        self._caption.setText(caption)
        for screen in self.screens:
            screen.want(t_s)
        self.work()

    def work(self) -> None:
        for screen in self.screens:
            screen.work()
