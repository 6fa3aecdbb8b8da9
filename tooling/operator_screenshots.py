"""Make the pictures of docs/operator.md by running a short interview on the simulator.

From the repository's root: python -m tooling.operator_screenshots [--size 1920x1080] [--out FOLDER]
"""

import argparse
import os
import tempfile
from pathlib import Path

from PIL import Image, ImageQt
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication

from pulsebooth.app.engine.engine import Engine
from pulsebooth.app.gui import theme
from pulsebooth.app.gui.interview.dialogs import Withdrawal
from pulsebooth.pipeline.interview.protocol import EXAMPLES
from tests.interview.operating import Operator, click, pass_preflight, until

SHOWN_FOLDER = "/data/studies"  # in place of the temporary one
SURFACES = theme.BACKGROUND, theme.PANEL, theme.RAISED  # so close that a palette would merge them


def walk(operator, engine, folder, out):
    def shoot(name, widget=operator.window):
        QTest.qWait(400)
        picture = ImageQt.fromqpixmap(widget.grab()).convert("RGB")
        palette = picture.quantize(256 - len(SURFACES), Image.Quantize.MAXCOVERAGE, kmeans=1)
        palette.putpalette([*bytes.fromhex("".join(SURFACES).replace("#", "")), *palette.getpalette()])
        picture.quantize(palette=palette, dither=Image.Dither.NONE).save(
            out / f"operator-{name}.png", optimize=True
        )

    def preflight(dialog):
        if dialog.report:
            shoot("preflight", dialog)
            pass_preflight(dialog)

    def answer(rating, picture=None):
        for pause_ms in (1000, 2000, 4000):
            QTest.qWait(pause_ms)
            operator.advance()
        if picture:
            shoot(picture, operator.flow.interviewer)
        operator.press(str(rating))

    engine.wait_for(lambda state: state.ready and state.live.status == "running", 120)
    operator.window.show_page("Study")
    operator.page.show_setup()
    operator.step.name.setText("Spring pilot")
    operator.step.place.setText(SHOWN_FOLDER)
    shoot("setup")
    operator.step.place.setText(folder)
    operator.step.use_protocol(EXAMPLES["demo"])
    click(operator.step.save_button)

    click(operator.step.register_button)
    click(operator.step.record, operator.step.interviewer, operator.step.share)
    operator.step.choices["age"].setCurrentText("20-29")
    shoot("consent")
    click(operator.step.rehearsal)  # A real subject would be refused the simulator.
    click(operator.step.register_button)
    shoot("briefing")
    operator.start(docked=False, preflight=preflight)
    operator.advance(2)
    answer(5)
    answer(2)
    answer(4, "interviewer")
    operator.advance(2)
    shoot("live")

    engine.stop_take()
    operator.verdict()
    shoot("resume")
    click(operator.step.resume_button)
    operator.start(docked=True)
    operator.advance(2)
    QTest.qWait(12_000)  # The beacon must blink a few times in each take.
    shoot("docked")
    operator.advance()
    operator.press("4")
    operator.finish()
    shoot("verdict")

    survey = operator.survey()
    survey.showNormal()
    survey.resize(operator.window.size())
    for key, options in survey.followed.items():
        click(options.buttons["I lied" if key in survey.convincing else "I told the truth"])
    for options in survey.convincing.values():
        click(options.buttons["Mostly"])
    shoot("survey", survey)
    click(survey.finish_button)
    shoot("payment")
    click(operator.step.done_button)
    for _ in range(2):
        operator.register()
        operator.page.show_overview()
    operator.step.table.selectRow(2)
    operator.step.guidance.setText(operator.step.guidance.text().replace(folder, SHOWN_FOLDER))
    shoot("overview")
    click(operator.step.details.withdraw_button)
    shoot("withdrawal", until(lambda: operator.window.findChild(Withdrawal)))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--size", default="1366x700")
    parser.add_argument("--out", type=Path, default=Path("docs/images"))
    args = parser.parse_args()
    args.out.mkdir(exist_ok=True)
    os.environ.setdefault("QT_QPA_PLATFORM", "offscreen")
    application = QApplication([])
    with tempfile.TemporaryDirectory(prefix="studies-") as folder:
        os.environ.setdefault("PULSEBOOTH_HOME", folder)
        with Engine() as engine:
            engine.load_rig("sim-small")
            operator = Operator(engine, tuple(map(int, args.size.split("x"))))
            walk(operator, engine, folder, args.out)
            operator.leave()
    application.quit()


if __name__ == "__main__":
    main()
