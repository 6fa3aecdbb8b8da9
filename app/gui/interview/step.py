"""The frame that each step of a session stands in, and small controls that the steps share."""

from collections.abc import Iterable

from PySide6.QtCore import QSize, Qt
from PySide6.QtWidgets import QButtonGroup, QComboBox, QFormLayout, QLayout, QPushButton, QScrollArea, QWidget

from pulsebooth.app.gui.widgets import STRETCH, Item, column, label, row, show_text
from pulsebooth.app.station import StationState

STEPS = ("Consent", "Briefing", "Interview", "Verdict", "Survey", "Payment")
_WIDEST = 1320


class Step(QWidget):
    """A title, a line of guidance, a body, and buttons along the bottom. Each is built for one use."""

    def __init__(self, title: str, guidance: str, step: str | None = None) -> None:
        super().__init__()
        self.title, self.guidance = label(title, "title"), label(guidance, "muted", wrap=True)
        self._trail = row(spacing=18)
        for number, name in enumerate(STEPS if step else (), 1):
            crumb = label(role="caption")
            show_text(crumb, f"{number}  {name.upper()}", "good" if name == step else None)
            self._trail.addWidget(crumb)

    def lay_out(self, body: QWidget | QLayout, *buttons: Item, short: bool = False) -> None:
        """A `short` body keeps its own height, and the step stands in the middle of the window."""
        heading = column(row(self.title, STRETCH, self._trail), self.guidance, spacing=4)
        layout = column(heading, body, row(*buttons), spacing=16)
        layout.setStretch(1, 0 if short else 1)
        if short:
            layout.insertStretch(0, 2)
            layout.addStretch(3)
        sheet = QWidget()
        sheet.setMaximumWidth(_WIDEST)
        sheet.setLayout(layout)
        centred = row(STRETCH, sheet, STRETCH, spacing=0)
        centred.setStretchFactor(sheet, 1000)
        centred.setContentsMargins(24, 18, 24, 18)
        self.setLayout(centred)

    def refresh(self, state: StationState) -> None:
        """Called five times a second while the step is on show."""


class Options(QWidget):
    """A row of buttons of which at most one is down. `value` is the text of that one."""

    def __init__(self, options: Iterable[str]) -> None:
        super().__init__()
        self.group = QButtonGroup(self)
        self.buttons = {option: QPushButton(option.replace("&", "&&")) for option in options}
        for each in self.buttons.values():
            each.setCheckable(True)
            each.setAutoDefault(False)
            self.group.addButton(each)
        self.setLayout(row(*self.buttons.values(), STRETCH, spacing=6))

    @property
    def value(self) -> str | None:
        return next((option for option, each in self.buttons.items() if each.isChecked()), None)


def form(rows: Iterable[tuple[str, QWidget | QLayout]]) -> QFormLayout:
    layout = QFormLayout()
    layout.setContentsMargins(0, 0, 0, 0)
    layout.setHorizontalSpacing(18)
    layout.setVerticalSpacing(10)
    layout.setLabelAlignment(Qt.AlignmentFlag.AlignLeft | Qt.AlignmentFlag.AlignVCenter)
    layout.setFieldGrowthPolicy(QFormLayout.FieldGrowthPolicy.AllNonFixedFieldsGrow)
    for text, field in rows:
        name = label(text)
        name.setMinimumHeight(30)
        layout.addRow(name, field)
    return layout


def drop_down(options: Iterable[str]) -> QComboBox:
    box = QComboBox()
    box.addItems(list(options))
    box.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon)
    box.setMinimumContentsLength(16)
    return box


class _Scrolling(QScrollArea):
    def sizeHint(self) -> QSize:
        """All of the content, where Qt would ask for only some 24 lines."""
        content = self.widget()
        return content.sizeHint() if content else QSize()


def scrolling(layout: QLayout) -> QScrollArea:
    content = QWidget()
    content.setLayout(layout)
    area = _Scrolling(widgetResizable=True)
    area.setWidget(content)
    return area
