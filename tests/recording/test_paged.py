"""A table reads the same however it is cut into pages."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from pulsebooth.pipeline.derive.alignment.take import open_aligned
from pulsebooth.pipeline.export.formats import export
from pulsebooth.pipeline.recording import tables
from pulsebooth.pipeline.recording.paged import Paged
from tests.interview.finished import record

ROWS = st.integers(-40, 40)


@given(st.lists(ROWS, max_size=30), st.integers(1, 7), ROWS, ROWS)
def test_a_paged_column_behaves_like_the_array(values, size, one, other):
    values = np.sort(np.array(values, float))
    bounds = [*range(0, max(1, len(values)), size), len(values)]
    paged = Paged(bounds, lambda number: values[bounds[number] : bounds[number + 1]])
    assert paged[one:other].tolist() == values[one:other].tolist()
    assert paged[paged.between(one, other)].tolist() == values[(values >= one) & (values < other)].tolist()
    if len(values):
        assert paged.at(-1) == values[-1]
        rows, off = paged.nearest(wanted := np.array([one, other]))
        best = np.abs(values[:, None] - wanted).min(axis=0).tolist()
        assert np.abs(values[rows] - wanted).tolist() == off.tolist() == best


def test_times_gaps_and_exports_do_not_depend_on_the_pages(tmp_path, monkeypatch):
    def lose_some(name, t_s, samples):
        return np.abs(t_s - 1) > 0.2

    takes = []
    for rows in (tables.PAGE_ROWS, 3):
        monkeypatch.setattr(tables, "PAGE_ROWS", rows)
        takes.append(open_aligned(record(tmp_path / f"{rows}" / "take", None, 2, [], change=lose_some)))
        for form in ("csv", "ddpm"):
            export(takes[-1].path, form, tmp_path / f"{rows}" / "out")
    whole, cut = takes
    for name in whole.manifest.streams:
        assert cut.stream(name).t_s == pytest.approx(whole.stream(name).t_s, abs=1e-12)
        assert cut.stream(name).gaps == whole.stream(name).gaps
    assert len(cut.stream("rgb").paged_t_s.bounds) > 5
    assert (cut.stream("audio").sound(0.5, 1.7) == whole.stream("audio").sound(0.5, 1.7)).all()
    written = [sorted(take.path.parent.glob("out/**/*.csv")) for take in takes]
    assert len(written[0]) > 8
    for one, other in zip(*written, strict=True):
        assert one.read_bytes() == other.read_bytes(), one.name
