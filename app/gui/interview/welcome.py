"""Choosing between a new study and an existing one."""

from pathlib import Path

from PySide6.QtCore import Signal

from pulsebooth.app.gui.choices import choice_cards
from pulsebooth.app.gui.interview.step import Step
from pulsebooth.app.gui.widgets import STRETCH, button, choose_folder


class Welcome(Step):
    creating = Signal()
    chosen = Signal(Path)
    left = Signal()

    def __init__(self, *, can_go_back: bool) -> None:
        super().__init__(
            "Studies", "A study is a folder with a protocol, its subjects’ consent and their takes."
        )
        self.new_button = button("New study…", self.creating.emit, "primary")
        open_button = button("Open a study…", self._choose)
        choices = choice_cards(
            (
                "Start a study",
                "Begin with an example protocol, and import your own questions.",
                self.new_button,
            ),
            (
                "Carry on with one",
                "Choose its folder. The last study opens by itself next time.",
                open_button,
            ),
        )
        back = [button("Back to the study", self.left.emit)] if can_go_back else []
        self.lay_out(choices, *back, STRETCH, short=True)

    def _choose(self) -> None:
        if folder := choose_folder(self, "The study’s folder"):
            self.chosen.emit(folder)
