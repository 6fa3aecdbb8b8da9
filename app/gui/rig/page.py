"""The rig page: find devices, give them roles, look at each, and save the rig file."""

from functools import partial
from pathlib import Path
from typing import Any

import tomli_w
from PySide6.QtCore import QSignalBlocker
from PySide6.QtGui import QColor
from PySide6.QtWidgets import QFileDialog, QMenu, QTreeWidget, QTreeWidgetItem, QWidget

from pulsebooth.app.gui import theme
from pulsebooth.app.gui.rig import draft
from pulsebooth.app.gui.rig.detail import StreamDetail
from pulsebooth.app.gui.rig.found import FoundDevices
from pulsebooth.app.gui.rig.preflight import PreflightDialog
from pulsebooth.app.gui.widgets import (
    GAP,
    STRETCH,
    button,
    card,
    column,
    confirm,
    label,
    row,
    show_text,
    showing_errors,
)
from pulsebooth.app.rigs import built_in_rig_names
from pulsebooth.app.station import StationLink, StationState
from pulsebooth.pipeline.core.files import home, replace_text

UNSAVED = "The edited rig"
_FILES = "Rig files (*.toml)"
_STATUS = {
    "opening": ("starting", theme.MUTED),
    "running": ("running", theme.GOOD),
    "down": ("not running", theme.WARNING),
}


class RigPage(QWidget):
    def __init__(self, station: StationLink) -> None:
        super().__init__()
        self._station = station
        self._adjusted = False
        self._rows: dict[str, QTreeWidgetItem] = {}
        self._name, self._note = label(role="heading"), label(role="muted", wrap=True)
        self.streams = QTreeWidget(columnCount=3)
        self.streams.setMinimumHeight(144)  # the six streams of the full rig
        self.streams.setHeaderHidden(True)
        self.streams.setRootIsDecorated(False)
        self.streams.setStyleSheet("QTreeView::item { padding: 3px; }")
        self.streams.currentItemChanged.connect(lambda: self.refresh(station.state()))
        self.found = FoundDevices(self._use)
        self.detail = StreamDetail(self._adjust, self._replace)
        hint = label("Choose a connected device, give it a role and press Use device.", "muted")
        self._empty = card(row(STRETCH, hint, STRETCH))
        self.save_button = button("Save…", self._save_as, "primary")
        self.remove_button = button("Remove", self._remove)
        self._check_button = button(
            "Check", lambda: PreflightDialog(self, station, station.state().folder).exec()
        )
        opener = button("Open", lambda: None)
        opener.setMenu(self._rigs_menu())

        streams_heading = row(label("STREAMS", "caption"), STRETCH, self.remove_button)
        side = column(card(column(self._name, self._note, row(opener, self._check_button, self.save_button))))
        side.addWidget(card(column(streams_heading, self.streams)), 1)
        side.addWidget(card(column(self.found)), 1)
        sidebar = QWidget(minimumWidth=380, maximumWidth=380)
        sidebar.setLayout(side)
        layout = row(sidebar, self.detail, self._empty)
        layout.setContentsMargins(GAP, GAP, GAP, GAP)
        self.setLayout(layout)

    def refresh(self, state: StationState) -> None:
        self.setEnabled(not state.recording)
        if not self.found.searched and not state.recording:  # Searching can restart an Arduino.
            self.found.search()
        self._name.setText(Path(state.rig).stem if state.rig else "No rig")
        if state.recording:
            show_text(self._note, "The rig cannot change during a recording.")
        elif self._is_unsaved(state):
            show_text(self._note, "Not saved. The changes end when Pulsebooth closes.", "warning")
        else:
            show_text(self._note, "")
        self._note.setVisible(bool(self._note.text()))
        self._list_streams(state)
        self.found.show_roles(state.rig_settings)
        for widget in (self.save_button, self._check_button):
            widget.setEnabled(bool(state.streams))
        self.remove_button.setEnabled(len(state.streams) > 1)
        self.detail.setVisible(bool(state.streams))
        self._empty.setVisible(not state.streams)
        if state.streams:
            self.detail.show_stream(self._selected, state)

    def save(self, path: Path) -> None:
        """Write the running rig to `path`, and run it from there so that the next start remembers it."""
        streams = draft.as_running(self._station.state())
        replace_text(path, tomli_w.dumps({"streams": streams}))
        self._load(str(path))

    @property
    def _selected(self) -> str:
        return next((name for name, item in self._rows.items() if item is self.streams.currentItem()), "")

    def _is_unsaved(self, state: StationState) -> bool:
        return self._adjusted or state.rig == UNSAVED

    def _list_streams(self, state: StationState, chosen: str | None = None) -> None:
        chosen = chosen or self._selected
        with QSignalBlocker(self.streams):
            if list(self._rows) != list(state.streams):
                self.streams.clear()
                self._rows = {name: QTreeWidgetItem(self.streams, [name]) for name in state.streams}
            for name, item in self._rows.items():
                status, colour = _STATUS[state.streams[name].status]
                item.setText(1, state.rig_settings[name]["driver"])
                item.setText(2, status)
                item.setForeground(2, QColor(colour))
            if self._rows and (chosen != self._selected or not chosen):
                self.streams.setCurrentItem(self._rows.get(chosen) or next(iter(self._rows.values())))

    def _rigs_menu(self) -> QMenu:
        menu = QMenu(self)
        menu.addAction("A rig file…", lambda: self._open(None))
        menu.addSeparator()
        for name in built_in_rig_names():
            menu.addAction(name, partial(self._open, name))
        return menu

    def _open(self, name: str | None) -> None:
        question = "The changes to this rig are not saved. Open another anyway?"
        if self._is_unsaved(self._station.state()) and not confirm(self, question, "Discard changes"):
            return
        if name := name or QFileDialog.getOpenFileName(self, "Open a rig", str(_rigs_folder()), _FILES)[0]:
            with showing_errors(self):
                self._load(name)

    def _save_as(self) -> None:
        current = Path(self._station.state().rig or "")
        suggested = current if current.is_absolute() else _rigs_folder() / "booth.toml"
        dialog = QFileDialog(self, "Save the rig", str(suggested), _FILES, defaultSuffix="toml")
        dialog.setAcceptMode(QFileDialog.AcceptMode.AcceptSave)
        if dialog.exec():
            self.save(Path(dialog.selectedFiles()[0]))

    def _load(self, name: str, streams: draft.Streams | None = None, chosen: str | None = None) -> None:
        self._station.load_rig(name, streams)
        self._adjusted = False
        state = self._station.state()
        self._list_streams(state, chosen)
        self.refresh(state)

    def _use(self, role: str, device: draft.Keys) -> None:
        self._load(UNSAVED, draft.assign(self._station.state().rig_settings, role, device), role)

    def _replace(self, keys: draft.Keys) -> None:
        self._load(UNSAVED, self._station.state().rig_settings | {self._selected: keys})

    def _remove(self) -> None:
        streams = self._station.state().rig_settings
        self._load(UNSAVED, {name: keys for name, keys in streams.items() if name != self._selected})

    def _adjust(self, settings: dict[str, Any]) -> None:
        self._station.adjust(self._selected, settings)
        self._adjusted = True


def _rigs_folder() -> Path:
    folder = home() / "rigs"
    folder.mkdir(exist_ok=True)
    return folder
