"""One page about a session, or about a take on its own. It shows no labels and no ratings."""

from collections import Counter
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure

from pulsebooth.pipeline.core.errors import PulseboothError
from pulsebooth.pipeline.core.files import check_new, check_writable
from pulsebooth.pipeline.core.progress import Progress, silent
from pulsebooth.pipeline.derive.alignment.plot import residual_figure
from pulsebooth.pipeline.derive.alignment.take import open_aligned
from pulsebooth.pipeline.derive.answers.asked import questions_in
from pulsebooth.pipeline.derive.answers.table import session_answers
from pulsebooth.pipeline.derive.pulse.measuring import oximeter_heart_rate, take_heart_rate
from pulsebooth.pipeline.export import page
from pulsebooth.pipeline.interview.copies import record_copy
from pulsebooth.pipeline.interview.session import QUALITY_WORDS
from pulsebooth.pipeline.interview.study import find_session
from pulsebooth.pipeline.recording.take import Take
from pulsebooth.pipeline.signals.live_streams import LIVE_FACE
from pulsebooth.pipeline.signals.pulse.evaluation import Score, score
from pulsebooth.pipeline.signals.pulse.methods import heart_rate
from pulsebooth.pipeline.signals.pulse.rates import WINDOW_S, Rates


@dataclass(frozen=True, slots=True)
class _Section:
    take: Take
    residuals: Figure | None
    rates: Figure | None
    agreement: Score | None
    problem: str | None


def write_report(
    path: Path, out: Path | None = None, progress: Progress = silent, *, force: bool = False
) -> Path:
    """Report on the take's whole session, if it has one. By default that goes in the take's `derived`."""
    take, found = open_aligned(path), find_session(path)
    if out and not force:
        check_new(out, offer_force=True)
    place = out or take.derived / "report.html"
    check_writable(place.parent)
    session, answers, takes = None, [], [take]
    if found:
        answers = session_answers(found[0], found[1].id).to_pylist()
        session = found[0].session(found[1].id)
        takes = [open_aligned(each) for each in session.takes]
    sections = [_section(each, progress) for each in takes]
    place.parent.mkdir(parents=True, exist_ok=True)
    page.write_page(
        place,
        page.TEMPLATES / "session.html",
        session=session,
        sections=sections,
        answers=answers,
        qualities=Counter(row["quality"] for row in answers),
        words=QUALITY_WORDS,
        window_s=WINDOW_S,
    )
    if found and out:
        record_copy(found[0], found[1].id, "export", out)
    return place


def _section(take: Take, progress: Progress) -> _Section:
    camera, problem = None, None
    try:
        camera = _camera_rates(take, progress) if take.of_kind("camera") else None
    except PulseboothError as error:
        problem = f"There is no camera heart rate. {error}"
    contact = oximeter_heart_rate(take)
    residuals = None
    if take.alignment and any(stream.residuals for stream in take.alignment.streams.values()):
        residuals = residual_figure(take.alignment)
        residuals.set_size_inches(page.WIDTH_IN, 0.85 * residuals.get_figheight())
    return _Section(
        take,
        residuals,
        _rates_figure(take, camera, contact) if camera or contact else None,
        score(camera, contact) if camera and contact else None,
        problem,
    )


def _camera_rates(take: Take, progress: Progress) -> Rates:
    """From the skin colours that live analysis stored, since tracking the face again takes minutes."""
    if not (faces := take.live(LIVE_FACE)):
        return take_heart_rate(take, progress=progress)
    channels = 3 if take.stream(faces.spec.device["camera"]).spec.colour else 1
    if "quarter_rgb" in (faces.spec.dtype.names or ()):
        skin, room = faces.column("quarter_rgb"), faces.column("corner_level")
    else:  # Takes of release 0.1 hold only whole regions.
        skin, room = faces.column("skin_rgb"), None
    return heart_rate(faces.t_s, skin[..., :channels], box=faces.column("box"), room=room)


def _rates_figure(take: Take, camera: Rates | None, contact: Rates | None) -> Figure:
    figure, (axes,) = page.new_figure(2.3)
    for index, span_s in enumerate(filter(None, (asked.answering_s for asked in questions_in(take)))):
        axes.axvspan(*span_s, color=page.GREY, alpha=0.12, linewidth=0, label=None if index else "Answers")
    for name, rates, colour in (("Oximeter", contact, page.OXIMETER), ("Camera", camera, page.CAMERA)):
        if rates:
            marker = "o" if len(rates.t_s) < 10 else ""
            width, alpha = (5, 0.45) if rates is contact else (1.5, 1)  # Both show where they agree.
            axes.plot(rates.t_s, rates.hr_bpm, colour, marker=marker, ms=5, lw=width, alpha=alpha, label=name)
    known = np.concatenate([rates.hr_bpm[np.isfinite(rates.hr_bpm)] for rates in (camera, contact) if rates])
    axes.set_ylim((known.min() - 8, known.max() + 8) if len(known) else (40, 120))
    axes.set(xlim=(0, max(1, take.duration_s)), xlabel="Time in the take (s)", ylabel="bpm")
    figure.legend(loc="outside upper right", ncols=3, frameon=False, fontsize=9)
    return figure
