"""Takes the README's pictures, of pages that the other benchmarks' runs wrote.

It needs Chromium or Chrome on the PATH.
"""

import shutil
from pathlib import Path

import learning
import tutorial
from pages import ROOT
from playwright.sync_api import sync_playwright

BROWSERS = ("chromium", "chromium-browser", "google-chrome")
LATER_ROWS = "#dated tbody:nth-of-type(n + 4), #dated > p"


def take_picture(page_file: Path, shown: str, name: str) -> str:
    """Save a picture of the parts of a page that the selectors `shown` pick. Return its path."""
    browser = next(filter(None, map(shutil.which, BROWSERS)), None)
    if browser is None:
        raise SystemExit(f"The pictures need one of {', '.join(BROWSERS)} on the PATH.")
    path = f"docs/images/{name}.png"
    with sync_playwright() as playwright:
        chromium = playwright.chromium.launch(executable_path=browser)
        size = {"width": 1040, "height": 100}
        page = chromium.new_page(viewport=size, device_scale_factor=1.5, offline=True)
        page.goto(page_file.as_uri())
        page.add_style_tag(content=f"body > :not({shown}), {LATER_ROWS} {{ display: none; }}")
        page.screenshot(path=ROOT / path, full_page=True)
    return path


def figures() -> dict[str, str]:
    learning.train("gearmotor")
    report_file = learning.HOME / "gearmotor" / "0" / "report.html"
    report = take_picture(report_file, "#gantt-chart", "report")
    list_file = tutorial.run_all()["schedule"] / "schedule.html"
    schedule = take_picture(list_file, "h1, h1 + p, #weeks, #dated", "schedule")
    return {
        "report-picture": f"![Timelines of the agents and of the best rule]({report})",
        "schedule-picture": f"![Four weeks as a calendar, and the first dated jobs]({schedule})",
    }
