"""The record control and what must be in sight on every page: time, buffer fill and disk space."""

from PySide6.QtWidgets import QProgressBar, QWidget

from pulsebooth.app.gui.widgets import button, clock_text, confirm, label, restyle, row, show_text
from pulsebooth.app.preflight.streams import stand_ins
from pulsebooth.app.station import StationLink, StationState

_LOW_DISK_S = 20 * 60
_DOUBLE_CLICK_S = 1
_NO_CONSENT = (
    "A rig test is recorded without consent and belongs to no study, so no subject may be in view or in "
    "earshot.\n\nTo record an interview, cancel and go to the Study page."
)


class RecordBar(QWidget):
    def __init__(self, station: StationLink) -> None:
        super().__init__()
        self._station = station
        self._buffer = QProgressBar(textVisible=False)
        self._buffer.setFixedWidth(64)
        self._buffer.setToolTip("Frames that wait to be written. None is lost until this is full.")
        self._disk = label(role="muted")
        self._phase = label(role="caption")
        self._clock = label("00:00", "clock")
        self.button = button("Record rig test", self._press)
        self.button.setMinimumWidth(140)
        buffer = row(label("Buffer", "muted"), self._buffer, spacing=6)
        self.setLayout(row(buffer, self._disk, row(self._phase, self._clock), self.button, spacing=22))

    def refresh(self, state: StationState) -> None:
        phase = state.take.phase if state.take else None
        self._buffer.setValue(round(100 * state.buffer_share))
        show_text(self._disk, *_disk_text(state.disk_left_s))
        words = {"recording": "● RECORDING", "finishing": "SAVING", "aligning": "SAVED", "done": "SAVED"}
        show_text(self._phase, words.get(phase or "", ""), "bad" if state.recording else "good")
        elapsed_s = state.take.elapsed_s if state.take else 0
        show_text(self._clock, clock_text(elapsed_s), None if state.recording else "muted")
        self.button.setText("Stop" if state.recording else "Record rig test")
        self.button.setEnabled(phase != "finishing" and any(stream.ring for stream in state.streams.values()))
        restyle(self.button, "role", "danger" if state.recording else None)

    def _press(self) -> None:
        state = self._station.state()
        if not (take := state.take) or not take.active:
            senses_nobody = len(stand_ins(state.rig_settings)) == len(state.rig_settings)
            if senses_nobody or confirm(self, _NO_CONSENT, "No subject is here: record"):
                self._station.start_rig_test()
        elif take.elapsed_s > _DOUBLE_CLICK_S and (
            not take.session or confirm(self, "Stop recording this interview?", "Stop", "Keep recording")
        ):
            self._station.stop_take()
        self.refresh(self._station.state())


def _disk_text(left_s: float | None) -> tuple[str, str | None]:
    """With its tone."""
    if left_s is None:
        return "Disk –", None
    left = f"{left_s / 60:.0f} min" if left_s < 6000 else f"{left_s / 3600:,.0f} h"
    return f"Disk {left}", "warning" if left_s < _LOW_DISK_S else None
