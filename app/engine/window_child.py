"""The window's process. This module is quick to import, so the window can load while the engine does."""

from collections.abc import Iterator
from contextlib import contextmanager

from pulsebooth.app.engine.child import Child, end_all

ENTRY = "pulsebooth.app.gui.main:run"


def start_window() -> Child:
    """It shows nothing until `workstation.show_window` answers it."""
    return Child("window", ENTRY)


@contextmanager
def early_window() -> Iterator[Child]:
    child = start_window()
    try:
        yield child
    finally:
        end_all([child], grace_s=0)
