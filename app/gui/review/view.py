"""One take: its cameras, the transport, the timeline and the editor."""

from functools import partial

from PySide6.QtCore import Qt
from PySide6.QtGui import QHideEvent, QKeyEvent
from PySide6.QtWidgets import QAbstractButton, QCheckBox, QWidget

from pulsebooth.app.gui.review.editor import Editor, precise_clock
from pulsebooth.app.gui.review.player import Player
from pulsebooth.app.gui.review.screens import Screens
from pulsebooth.app.gui.review.strips import Overview
from pulsebooth.app.gui.review.timeline import Timeline
from pulsebooth.app.gui.widgets import STRETCH, button, card, clock_text, column, label, row, show_text
from pulsebooth.pipeline.recording.take import Take

_LEAP_S = 5
_KEYS = "Space plays · ← → a frame, with Shift 5 s · ↑ ↓ a question · the wheel zooms"


class TakeView(QWidget):
    def __init__(self, take: Take) -> None:
        super().__init__()
        self.take = take
        self.screens, self.overview, self.timeline = Screens(take), Overview(take), Timeline(take)
        frames_s = self.screens.screens[0].camera.paged_t_s if self.screens.screens else None
        self.player = player = Player(take, frames_s, self)
        self.editor = Editor(take, player, self.timeline)
        self.play_button = button("Play", player.toggle, "primary")
        self.play_button.setFixedWidth(80)
        self._clock = label(role="heading")
        self._clock.setFixedWidth(86)
        self.hint = label(_KEYS, "muted")
        self.hint.setMinimumWidth(1)
        overlay = QCheckBox("Overlay")
        overlay.setChecked(True)
        overlay.toggled.connect(self.screens.set_overlay)
        steps = [button(sign, partial(player.step, frames)) for sign, frames in (("←", -1), ("→", 1))]
        length = label(f"of {clock_text(take.duration_s)}", "muted")
        transport = row(self.play_button, *steps, self._clock, length, STRETCH, self.hint, STRETCH, overlay)
        left = column(self.screens, card(column(transport, self.overview, self.timeline, spacing=4), 10))
        left.setStretch(0, 6)
        left.setStretch(1, 4 if self.timeline.lanes else 0)
        self.setLayout(row(left, self.editor))
        self.screens.setVisible(bool(self.screens.screens))
        overlay.setVisible(self.screens.has_overlay)
        # The keys belong to the player, whatever was clicked last.
        for each in (*self.findChildren(QAbstractButton), self.editor.table):
            each.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)

        player.moved.connect(self._show_time)
        player.toggled.connect(lambda playing: self.play_button.setText("Pause" if playing else "Play"))
        player.silenced.connect(lambda problem: show_text(self.hint, problem, "warning"))
        self.editor.changed.connect(self._show_questions)
        for strip in (self.overview, self.timeline):
            strip.sought.connect(player.scrub)
        self.editor.reload()
        player.seek(0)

    def stop(self) -> None:
        """End the sound and the search for turns, before the view is deleted."""
        self.player.close()
        self.editor.stop()

    def keyPressEvent(self, event: QKeyEvent) -> None:
        key = Qt.Key(event.key())
        if key == Qt.Key.Key_Space:
            self.player.toggle()
        elif step := {Qt.Key.Key_Left: -1, Qt.Key.Key_Right: 1}.get(key):
            if event.modifiers() & Qt.KeyboardModifier.ShiftModifier:
                self.player.seek(self.player.t_s + step * _LEAP_S)
            else:
                self.player.step(step)
        elif step := {Qt.Key.Key_Up: -1, Qt.Key.Key_Down: 1}.get(key):
            self.editor.jump(step)
        else:
            super().keyPressEvent(event)

    def hideEvent(self, event: QHideEvent) -> None:
        self.player.pause()

    def _show_time(self, t_s: float) -> None:
        self.screens.show_time(t_s)
        self._clock.setText(precise_clock(t_s))
        self.timeline.follow(t_s)
        self.overview.t_s = t_s
        self.overview.update()

    def _show_questions(self) -> None:
        for strip in (self.overview, self.timeline):
            strip.questions = self.editor.questions
            strip.redraw()
