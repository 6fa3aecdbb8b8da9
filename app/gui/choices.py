"""Ways to go on, side by side, each on a card."""

from PySide6.QtWidgets import QHBoxLayout, QPushButton

from pulsebooth.app.gui.widgets import STRETCH, card, column, label, row


def choice_cards(*choices: tuple[str, str, QPushButton]) -> QHBoxLayout:
    """Each choice is a title, a sentence about it and its button."""
    cards = row(spacing=16)
    for title, text, action in choices:
        parts = label(title, "heading"), label(text, "muted", wrap=True), STRETCH, row(action, STRETCH)
        cards.addWidget(card(column(*parts, spacing=14), 22), 1)
    return cards
