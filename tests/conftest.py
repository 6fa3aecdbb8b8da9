"""Fixtures for every test: a private home folder, the real data if it is there, and no leaked process."""

import os
from pathlib import Path

import psutil
import pytest
from hypothesis import settings

os.environ.setdefault("QT_QPA_PLATFORM", "offscreen")
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # as in the product, and the other core is testing too
settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")

ROOT = Path(__file__).parents[1]
# Kept between runs, so that the models are fetched once.
os.environ.setdefault("PULSEBOOTH_MODELS", str(ROOT / "build" / "models"))


@pytest.fixture(autouse=True)
def private_home(tmp_path_factory, monkeypatch):
    monkeypatch.setenv("PULSEBOOTH_HOME", str(tmp_path_factory.mktemp("home")))


@pytest.fixture(autouse=True)
def no_leaked_process():
    before = _children()
    yield
    _, leaked = psutil.wait_procs(_children() - before, timeout=30)
    commands = [process.cmdline() for process in leaked]
    for process in leaked:
        process.kill()
    assert not commands


def _children():
    """All but multiprocessing's resource tracker, which stays for as long as pytest does."""
    found = {child: child.as_dict(["cmdline"])["cmdline"] or [] for child in psutil.Process().children()}
    return {child for child, words in found.items() if "resource_tracker" not in " ".join(words)}


@pytest.fixture(scope="session")
def real_data():
    """The folder of other people's recordings, which is no part of the project."""
    folder = Path(os.environ.get("PULSEBOOTH_DATA", ROOT.parent / "shared" / "data"))
    if not folder.is_dir():
        pytest.skip("Set PULSEBOOTH_DATA to the folder of evaluation data.")
    return folder
