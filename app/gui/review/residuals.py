"""The plot of a take's sync residuals. Matplotlib needs most of a second, so it draws on another thread."""

from concurrent.futures import Future, ThreadPoolExecutor

from PySide6.QtCore import QSize, Qt, QTimer
from PySide6.QtGui import QImage, QPixmap
from PySide6.QtWidgets import QLabel, QSizePolicy

from pulsebooth.app.gui import theme
from pulsebooth.pipeline.core.alignment import Alignment

_PAINTER = ThreadPoolExecutor(1, "residuals")
_DPI = 100


def _draw(alignment: Alignment, size: QSize, ratio: float) -> QImage:
    from matplotlib.backends.backend_agg import FigureCanvasAgg

    from pulsebooth.pipeline.derive.alignment.plot import residual_figure

    figure = residual_figure(alignment, theme.TEXT, theme.PANEL)
    figure.set_dpi(_DPI * ratio)
    figure.set_size_inches(size.width() / _DPI, size.height() / _DPI)
    pixels, (width, height) = FigureCanvasAgg(figure).print_to_buffer()
    image = QImage(pixels, width, height, QImage.Format.Format_RGBA8888).copy()
    image.setDevicePixelRatio(ratio)
    return image


class Residuals(QLabel):
    def __init__(self, alignment: Alignment) -> None:
        super().__init__("Drawing…", alignment=Qt.AlignmentFlag.AlignCenter)
        self.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Ignored)
        self.setMinimumSize(400, 300)
        self._alignment = alignment
        self._drawn = QSize()
        self._drawing: Future[QImage] | None = None
        timer = QTimer(self, interval=50)
        timer.timeout.connect(self._work)
        timer.start()

    def _work(self) -> None:
        if self._drawing and self._drawing.done():
            drawing, self._drawing = self._drawing, None
            self.setPixmap(QPixmap.fromImage(drawing.result()))
        if not self._drawing and self.size() != self._drawn:
            self._drawn = self.size()
            self._drawing = _PAINTER.submit(_draw, self._alignment, self._drawn, self.devicePixelRatioF())
