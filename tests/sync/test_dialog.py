"""Correcting the beacon's box in the window."""

from PySide6.QtCore import QPointF, Qt

from pulsebooth.app.gui.review.residuals import Residuals
from pulsebooth.app.gui.review.sync import SyncDialog
from pulsebooth.pipeline.core.alignment import read_alignment
from pulsebooth.pipeline.derive.alignment.take import align_take


def test_dragging_a_box_onto_the_beacon_aligns_the_camera(qtbot, take):
    x, y, width, height = align_take(take).streams["rgb"].box
    align_take(take, boxes={"rgb": (0, 0, 8, 8)})
    dialog = SyncDialog(take)
    qtbot.addWidget(dialog)
    with qtbot.waitExposed(dialog):
        dialog.show()
    assert dialog.view.box == (0, 0, 8, 8) and not dialog.use_box.isEnabled()

    frame = dialog.view.frame_rect()
    start, end = (
        (frame.topLeft() + QPointF(*corner) * frame.width() / 160).toPoint()
        for corner in ((x + width + 2, y + height + 2), (x - 2, y - 2))
    )
    qtbot.mousePress(dialog.view, Qt.MouseButton.LeftButton, pos=start)
    qtbot.mouseMove(dialog.view, end)
    qtbot.mouseRelease(dialog.view, Qt.MouseButton.LeftButton, pos=end)
    drawn = dialog.view.box
    with qtbot.waitSignal(dialog.realigned, timeout=200_000):
        dialog.use_box.click()

    plot = dialog.findChildren(Residuals)[-1]
    qtbot.waitUntil(lambda: abs(plot.pixmap().width() - plot.width()) <= 1, timeout=200_000)
    result = read_alignment(take).streams["rgb"]
    assert (result.status, result.box, result.box_corrected) == ("measured", drawn, True)
