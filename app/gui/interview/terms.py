"""What taking part means under the open protocol and rig, to go through with the subject before they sign."""

from PySide6.QtWidgets import QWidget

from pulsebooth.app.gui.widgets import STRETCH, card, column, label
from pulsebooth.app.station import StationState
from pulsebooth.pipeline.interview.payment import payment_range
from pulsebooth.pipeline.interview.protocol import Protocol

_RECORDED = {
    "camera": "video of the face",
    "thermal": "thermal video",
    "oximeter": "the pulse at a finger",
    "audio": "both voices",
    "series": "other sensors",
}
_WITHDRAWAL = {
    "erase": "The subject may withdraw later, and their data is then erased.",
    "keep": "The subject may withdraw later. Their data is then kept, but shared no further.",
}


class Terms(QWidget):
    def __init__(self, protocol: Protocol) -> None:
        super().__init__()
        self.recorded = label(wrap=True)
        minutes = max(2, round(protocol.planned_s / 60))
        parts = {
            "RECORDED": self.recorded,
            "THE INTERVIEW": label(f"{protocol.summary.capitalize()}. Allow {minutes} minutes.", wrap=True),
            "PAYMENT": label(payment_range(protocol) or "None.", wrap=True),
            "STOPPING": label("The subject may decline any question, or stop at any time.", wrap=True),
            "WITHDRAWAL": label(_WITHDRAWAL[protocol.withdrawal], wrap=True),
        }
        lines = (column(label(title, "caption"), text, spacing=4) for title, text in parts.items())
        self.setLayout(column(card(column(label("Taking part", "heading"), *lines, STRETCH, spacing=18), 22)))

    def refresh(self, state: StationState) -> None:
        kinds = {stream.ring.spec.kind for stream in state.streams.values() if stream.ring}
        recorded = ", ".join(words for kind, words in _RECORDED.items() if kind in kinds)
        self.recorded.setText(f"{recorded.capitalize()}." if recorded else "No rig is running yet.")
