"""The page: choosing a take, and what can be done with it as a whole."""

import json
from functools import partial
from pathlib import Path

from PySide6.QtCore import Qt
from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QComboBox, QMenu, QStackedWidget, QWidget

from pulsebooth.app.gui.job_button import JobButton
from pulsebooth.app.gui.review.view import TakeView
from pulsebooth.app.gui.widgets import (
    GAP,
    STRETCH,
    browse,
    button,
    choose_folder,
    column,
    confirm,
    label,
    row,
    show_text,
    showing_errors,
    tell,
)
from pulsebooth.app.station import StationLink, StationState
from pulsebooth.pipeline.core.errors import PulseboothError, describe
from pulsebooth.pipeline.interview.study import Study, find_session
from pulsebooth.pipeline.recording.take import Take, open_take

_FORMATS = {
    "csv": "CSV tables",
    "xdf": "XDF, for Lab Streaming Layer tools",
    "elan": "ELAN tiers, with video and sound",
    "ddpm": "The DDPM dataset’s layout",
    "video": "Lossless video, and a small preview",
}
_EMPTY = "Choose a take above to play it, correct its marks and export it."
_NONE_YET = (
    "Nothing is recorded yet. Interviews and rig tests will be listed here, and Open finds any other take."
)
_RECORDING = "Review is shut while a take is recorded, to keep the booth quiet and the interviewer blind."


class ReviewPage(QWidget):
    def __init__(self, station: StationLink | None = None) -> None:
        super().__init__()
        self.view: TakeView | None = None
        self._offered: tuple[Path | None, Path | None] = (None, None)  # the open study and the latest take
        self._recording = False
        self._rig_tests: Path | None = None
        self.takes = QComboBox(placeholderText="Choose a take")
        self.takes.setFixedWidth(280)
        self.takes.activated.connect(self._choose)
        self.facts = label(role="muted")
        self.facts.setMinimumWidth(1)
        self.sync_button = button("Sync…", self._show_sync)
        self.report_button = JobButton(
            "Report",
            lambda: self.report_button.start("report", self._take.path),
            lambda report: browse(self, Path(report)),
        )
        self.export_button = JobButton("Export…", self._ask_format, self._tell_exported)
        self.reviewed_button = button("", self._mark_reviewed, "primary")
        self._actions = self.sync_button, self.report_button, self.export_button, self.reviewed_button
        self._bar = QWidget()
        self._bar.setLayout(
            row(self.takes, button("Open…", self._ask_folder), self.facts, STRETCH, *self._actions)
        )
        self.message = label(_EMPTY, "muted", wrap=True)
        self.message.setAlignment(Qt.AlignmentFlag.AlignCenter)
        self._stack = QStackedWidget()
        self._stack.addWidget(self.message)
        layout = column(self._bar, self._stack)
        layout.setContentsMargins(GAP, GAP, GAP, GAP)
        layout.setStretch(1, 1)
        self.setLayout(layout)
        self._show()

    def open(self, path: Path) -> None:
        """Show a take, at the same moment if it is the one on show. Raises PulseboothError."""
        view = TakeView(open_take(path := path.resolve()))
        if self.view and self.view.take.path == path:
            view.player.seek(self.view.player.t_s)
        self.close_take()
        self.view = view
        self._stack.addWidget(view)
        self._show()

    def close_take(self) -> None:
        if self.view:
            self.view.stop()
            self._stack.removeWidget(self.view)
            self.view.deleteLater()
            self.view = None

    def refresh(self, state: StationState) -> None:
        latest = state.take.path.resolve() if state.take and state.take.phase == "done" else None
        first, self._rig_tests = self._rig_tests is None, state.rig_tests
        erased = self.view is not None and not self.view.take.path.exists()
        study = state.interview.study
        # A take of the earlier study would keep that study's sessions in the list.
        left = self.view and study and study != self._offered[0] and study not in self.view.take.path.parents
        if erased or (left and not first):
            self.close_take()
        changed = (study, latest) != self._offered or state.recording != self._recording
        if first or erased or changed:
            self._offered, self._recording = (study, latest), state.recording
            self._show()

    def showEvent(self, event: QShowEvent) -> None:
        self._show()

    @property
    def _take(self) -> Take:
        assert self.view
        return self.view.take

    def _show(self) -> None:
        shown = None if self._recording else self.view
        self._stack.setCurrentWidget(shown or self.message)
        self._bar.setEnabled(not self._recording)
        for action in self._actions:
            action.setVisible(shown is not None or (isinstance(action, JobButton) and action.job.running))
        show_text(self.facts, *(_facts(shown.take) if shown else ("",)))
        try:
            self._list_takes()
        except PulseboothError as error:
            show_text(self.facts, describe(error), "bad")
        self.message.setText(_RECORDING if self._recording else _EMPTY if self.takes.count() else _NONE_YET)
        if shown:
            shown.setFocus()

    def _list_takes(self) -> None:
        folder, latest = self._offered
        current = self.view.take.path if self.view else None
        found = find_session(current) if current and current.exists() else None
        self.reviewed_button.setVisible(found is not None and not self._recording)
        self.reviewed_button.setEnabled(found is not None and not found[1].reviewed)
        self.reviewed_button.setText("Reviewed" if found and found[1].reviewed else "Mark as reviewed")
        names = {path: path.name for path in (current, latest) if path and path.exists()}
        study = found[0] if found else Study(folder) if folder else None
        for session in reversed(study.sessions()) if study else ():
            for take in (takes := session.takes):
                parts = (
                    session.subject,
                    take.name if len(takes) > 1 else "",
                    "" if session.reviewed else "to review",
                )
                names.pop(take.resolve(), None)
                names[take.resolve()] = " · ".join(filter(None, parts))
        for take in sorted(self._rig_tests.glob("*/"), reverse=True) if self._rig_tests else ():
            names[take.resolve()] = f"Rig test {take.name}"
        self.takes.clear()
        for path, name in names.items():
            self.takes.addItem(name, str(path))
        self.takes.setCurrentIndex(self.takes.findData(str(current)))

    def _choose(self, index: int) -> None:
        with showing_errors(self):
            self.open(Path(self.takes.itemData(index)))
        self._show()

    def _ask_folder(self) -> None:
        near = next((path.parent for path in reversed(self._offered) if path), None)
        if folder := choose_folder(self, "A take’s folder", near):
            self.open(folder)

    def _mark_reviewed(self) -> None:
        if found := find_session(self._take.path):
            found[0].mark_reviewed(found[1].id)
            self._show()

    def _show_sync(self) -> None:
        from pulsebooth.app.gui.review.sync import SyncDialog

        assert self.view
        self.view.player.pause()
        dialog = SyncDialog(self._take.path, self)
        dialog.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        dialog.realigned.connect(partial(self.open, self._take.path))
        dialog.open()

    def _ask_format(self) -> None:
        menu = QMenu(self)
        menu.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        for form, words in _FORMATS.items():
            menu.addAction(words, partial(self._export, form))
        menu.popup(self.export_button.mapToGlobal(self.export_button.rect().bottomLeft()))

    def _export(self, form: str) -> None:
        if folder := choose_folder(self, "The folder to export to"):
            # A folder of its own, because every take's tables and videos have the same names.
            parts = self._take.manifest.session, self._take.path.name, form
            out = folder / "-".join(filter(None, parts))
            force = ["--force"] if out.exists() else []
            if not force or confirm(self, f"{out} holds an earlier export. Replace its files?", "Replace"):
                self.export_button.start(
                    "export", self._take.path, f"--format={form}", "--json", *force, out=out
                )

    def _tell_exported(self, output: str) -> None:
        notes = json.loads(output)["notes"]
        tell(self, "\n\n".join([f"Exported to {self.export_button.out}", *notes]))


def _facts(take: Take) -> tuple[str, str | None]:
    gaps = sum(len(stream.gaps) for stream in take.streams.values())
    error_ms = take.alignment.error_ms if take.alignment else None
    parts = (
        f"{gaps or 'No'} gap{'' if gaps == 1 else 's'}",
        "sync not measured" if error_ms is None else f"sync ±{error_ms:g} ms",
        "interrupted" if take.manifest.interrupted else "",
    )
    return " · ".join(filter(None, parts)), "warning" if gaps or take.manifest.interrupted else None
