"""What taking part means under the open protocol and rig, to go through with the subject before they sign."""

from PySide6.QtWidgets import QWidget

from pulsebooth.app.gui.widgets import STRETCH, card, column, label
from pulsebooth.app.station import StationState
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
            "PAYMENT": label(_payment(protocol), wrap=True),
            "STOPPING": label("The subject may decline any question, or stop at any time.", wrap=True),
            "WITHDRAWAL": label(_WITHDRAWAL[protocol.withdrawal], wrap=True),
        }
        lines = (column(label(title, "caption"), text, spacing=4) for title, text in parts.items())
        self.setLayout(column(card(column(label("Taking part", "heading"), *lines, STRETCH, spacing=18), 22)))

    def refresh(self, state: StationState) -> None:
        kinds = {stream.ring.spec.kind for stream in state.streams.values() if stream.ring}
        recorded = ", ".join(words for kind, words in _RECORDED.items() if kind in kinds)
        self.recorded.setText(f"{recorded.capitalize()}." if recorded else "No rig is running yet.")


def _payment(protocol: Protocol) -> str:
    rules = protocol.payment
    percents = [100, *(tier.percent for tier in rules.tiers if tier.lies <= protocol.lies)]
    claims = protocol.claim.payouts.values() if protocol.claim else ()
    least = rules.base * min(percents) / 100
    most = rules.base * max(percents) / 100 + max(claims, default=0)
    amounts = f"{least:.2f} to {most:.2f}" if most > least else f"{least:.2f}"
    return f"{amounts} {rules.currency}".strip() if most else "None."
