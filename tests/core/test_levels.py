import numpy as np
import pytest

from pulsebooth.pipeline.core.levels import dbfs, peaks


def test_levels_run_from_the_most_negative_sample_to_a_finite_silence():
    blocks = np.array([[-32768, 5], [16384, -3], [0, 0]], np.int16)
    assert dbfs(peaks(blocks, (1,))) == pytest.approx([0, -6.02, -96.33], abs=0.01)
