import gc
import os
import shutil
import signal
import subprocess
import sys

import pytest
import shortcuts
from filelock import FileLock

os.environ["OMP_NUM_THREADS"] = "1"  # torch's threads crawl when tests run side by side
signal.signal(signal.SIGINT, signal.default_int_handler)  # a background job inherits it ignored
os.environ.pop("PYTHONDONTWRITEBYTECODE", None)  # or each subprocess compiles the package again
gc.set_threshold(100_000, 10, 10)  # torch and numba leave millions of objects to look through

BROWSER = next(
    filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))), None
)
PLAIN = {
    f"test_{name}"
    for name in (
        "agents",
        "balancing",
        "command_line",
        "exports",
        "fitted_patterns",
        "fitting",
        "line_files",
        "machine_code",
        "mangled_input",
        "questions",
        "readings",
        "recommend",
        "soap",
        "task_files",
    )
}
TINY_RUN = [
    "line=pumps",
    "agent=both",
    "train.steps=2000",
    "learner.lines=32",
    "learner.batch_size=32",
    "train.evaluations=2",
    "tuning.effort=0.02",
    "eval.replications=4",
    "eval.warmup=200",
    "eval.horizon=1500",
]


@pytest.fixture(scope="session", autouse=True)
def without_repeated_work():
    gc.freeze()  # the test modules have been imported, and what they hold stays
    with pytest.MonkeyPatch.context() as patch:
        shortcuts.compose_configs_once(patch)
        yield


@pytest.fixture
def usual_budgets():
    """A test asks for this fixture to be spared `brief_extras`."""


@pytest.fixture(autouse=True)
def brief_extras(request):
    """Shrink the parts of a run that few tests look at. Nothing in the caches depends on them.

    A test that has `trained_run` may compare its runs with that one, so nothing is shrunk for it.
    """
    from assembly_sim.sim.engines import budget  # NumPy must load after OMP_NUM_THREADS is set

    with pytest.MonkeyPatch.context() as patch:
        if not {"usual_budgets", "trained_run", "browser"} & set(request.fixturenames):
            patch.setattr(budget, "ENGINE_CHECK", budget.ENGINE_CHECK._replace(seconds=1e-4))
            patch.setattr(budget, "FIRST_ANSWER", budget.FIRST_ANSWER._replace(seconds=0.01))
            patch.setattr("assembly_sim.reports.analysis.timeline.PLANT_OPERATIONS", 3_000)
            patch.setattr("assembly_sim.reports.pages.page.get_plotlyjs", str)
        yield


@pytest.fixture(scope="session")
def trained_run(tmp_path_factory, worker_id):
    """The folder of a tiny finished run, made once through the command line. Read it only."""
    base = tmp_path_factory.getbasetemp()
    folder = (base if worker_id == "master" else base.parent) / "trained_run"
    with FileLock(folder.with_suffix(".lock")):
        if not folder.exists():
            command = [sys.executable, "-m", "assembly_sim.train", *TINY_RUN]
            done = subprocess.run([*command, f"hydra.run.dir={folder}"], capture_output=True)
            assert done.returncode == 0, done.stderr.decode()
            folder.with_suffix(".out").write_bytes(done.stdout)
    return folder


@pytest.fixture(scope="module")
def browser():
    if BROWSER is None:
        pytest.skip("no Chromium or Chrome on the PATH")
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=BROWSER)


def pytest_collection_modifyitems(items):
    """While one worker compiles the simulator, the other runs the tests that do not need it."""

    def turn(item):
        if "[train agent=maintenance]" in item.name:
            return 0
        return 1 if item.path.stem in PLAIN and "trained_run" not in item.fixturenames else 2

    items.sort(key=turn)
