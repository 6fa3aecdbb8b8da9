"""Read-only tables in the theme's look."""

from collections.abc import Iterable, Sequence

from PySide6.QtCore import Qt
from PySide6.QtGui import QColor
from PySide6.QtWidgets import QHeaderView, QTableWidget, QTableWidgetItem

Cell = str | tuple[str, str]
"""Text, or text and its colour."""

_WIDEST_COLUMN = 240


class Table(QTableWidget):
    def __init__(self, *headings: str, selectable: bool = False, gutter: int = 18, wide: int = -1) -> None:
        """The column `wide` takes the room that the others leave."""
        super().__init__(0, len(headings))
        self._gutter, self._wide = gutter, wide % len(headings)
        self._rows: list[Sequence[Cell]] | None = None
        self.setHorizontalHeaderLabels(headings)
        self.verticalHeader().hide()
        self.verticalHeader().setDefaultSectionSize(32)
        self.setShowGrid(False)
        self.setWordWrap(False)
        self.setStyleSheet("QTableView::item { padding: 0 6px } QHeaderView::section { padding: 6px 9px }")
        self.setEditTriggers(self.EditTrigger.NoEditTriggers)
        self.setSelectionBehavior(self.SelectionBehavior.SelectRows)
        self.setSelectionMode(
            self.SelectionMode.SingleSelection if selectable else self.SelectionMode.NoSelection
        )
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus if selectable else Qt.FocusPolicy.NoFocus)
        self.setTabKeyNavigation(False)
        header = self.horizontalHeader()
        header.setDefaultAlignment(Qt.AlignmentFlag.AlignLeft | Qt.AlignmentFlag.AlignVCenter)
        header.setHighlightSections(False)
        header.setResizeContentsPrecision(100)
        header.setSectionResizeMode(QHeaderView.ResizeMode.Fixed)
        header.setSectionResizeMode(self._wide, QHeaderView.ResizeMode.Stretch)

    def fill(self, rows: Iterable[Sequence[Cell]]) -> None:
        if (rows := list(rows)) == self._rows:
            return
        self._rows = rows
        self.setRowCount(len(rows))
        for down, cells in enumerate(rows):
            for across, cell in enumerate(cells):
                item = QTableWidgetItem(cell if isinstance(cell, str) else cell[0])
                if not isinstance(cell, str):
                    item.setForeground(QColor(cell[1]))
                self.setItem(down, across, item)
        for across in set(range(self.columnCount())) - {self._wide}:
            needed = max(self.sizeHintForColumn(across), self.horizontalHeader().sectionSizeHint(across))
            self.setColumnWidth(across, min(needed + self._gutter, _WIDEST_COLUMN))
