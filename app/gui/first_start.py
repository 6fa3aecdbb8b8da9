"""What stands in for the live page until there is a rig."""

from functools import partial

from PySide6.QtCore import Signal

from pulsebooth.app.gui.choices import choice_cards
from pulsebooth.app.gui.interview.step import Step
from pulsebooth.app.gui.widgets import button
from pulsebooth.app.station import StationLink


class FirstStart(Step):
    setting_up = Signal()

    def __init__(self, station: StationLink) -> None:
        guidance = "Choose the devices to record with. You can change them on the Rig page at any time."
        super().__init__("Welcome to Pulsebooth", guidance)
        self.set_up_button = button("Set up a rig", self.setting_up.emit, "primary")
        self.simulator_button = button("Start the simulator", partial(station.load_rig, "sim-small"))
        choices = choice_cards(
            (
                "Your lab’s devices",
                "Give each camera, oximeter and microphone its role, check them, and save the rig.",
                self.set_up_button,
            ),
            (
                "Only this computer",
                "Its camera and microphone are enough for a heart rate, saccades and an interview.",
                button("Use the webcam", partial(station.load_rig, "webcam")),
            ),
            (
                "Just looking",
                "A simulated subject and devices. To practise a whole interview, run “pulsebooth demo”.",
                self.simulator_button,
            ),
        )
        self.lay_out(choices, short=True)
