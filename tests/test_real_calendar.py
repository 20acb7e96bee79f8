"""Shutdowns, holidays and dated windows, against dates counted on paper."""

from datetime import date, datetime, timedelta

import numpy as np
import pytest

from assembly_sim.calibration.logs.hours import Hours
from assembly_sim.io.lines.line_file import line_in, load_line, save_line
from assembly_sim.io.tables.dates import ORIGIN
from assembly_sim.model.real_calendar import real_segments, working_year
from assembly_sim.model.segments import segments_of
from assembly_sim.support.errors import InputError

START = date(2027, 1, 4)


def line_with(keys, folder):
    calendar = f"{{start: {START}, shifts: [Mon-Fri 06:00-14:00], {keys}}}"
    text = f"time_unit: h\ncalendar: {calendar}\nstations: [{{time: 1}}]"
    return line_in(text, folder / "line.yaml")


def days_with(segments, trait, first):
    starts = (segments["length"].cumsum() - segments["length"])[segments[trait]]
    return [str(first + timedelta(int(minute // 1440)))[5:] for minute in starts]


def test_closed_days_and_holidays_have_no_shift_and_no_recurring_window(tmp_path):
    windows = "windows: [Sat 06:00-10:00, {when: 2027-03-31 6:00-9:00, crews: 3}]"
    line = line_with(f"holidays: de-bw, closed: [2027-03-31 to 2027-04-03], {windows}", tmp_path)
    segments = real_segments(line, START, first := date(2027, 3, 22), 2)
    assert days_with(segments, "open", first) == ["03-22", "03-23", "03-24", "03-25", "03-30"]
    assert days_with(segments, "window", first) == ["03-27", "03-31"]
    assert segments["crews"][segments["window"]].tolist() == [1, 3]
    assert len(days_with(segments_of(line), "open", START)) == 5
    assert days_with(segments_of(line), "window", START) == ["01-09"]
    save_line(line, tmp_path / "saved.yaml")
    assert load_line(tmp_path / "saved.yaml") == line


def test_a_recurring_window_begins_at_its_first_date(tmp_path):
    line = line_with("windows: [{when: Sat 6-10, every: 2 weeks, from: 2027-01-27}]", tmp_path)
    assert days_with(real_segments(line, START, START, 7), "window", START) == ["01-30", "02-13"]
    assert days_with(segments_of(line), "window", START) == ["01-16"]


@pytest.mark.parametrize(
    "when",
    [
        "2027-08-05 to 2027-08-10 Mon-Fri 07:00-15:00",
        "2027-8-5 - 2027-8-10, weekdays 7-15",
        "Mon-Fri 2027-08-05..2027-08-10 7am to 3pm",
    ],
)
def test_a_shutdown_is_one_range_of_dates(when, tmp_path):
    line = line_with(f"closed: 2027-08-02 to 2027-08-15, windows: [{{when: {when}}}]", tmp_path)
    segments = real_segments(line, START, first := date(2027, 8, 2), 3)
    assert days_with(segments, "window", first) == ["08-05", "08-06", "08-09", "08-10"]
    assert set(segments["length"][segments["window"]]) == {8 * 60}


def test_days_off_in_all_but_law_are_closed(tmp_path):
    segments = real_segments(line_with("holidays: SE", tmp_path), START, date(2027, 6, 21), 1)
    assert len(days_with(segments, "open", START)) == 4  # Friday is Midsummer Eve


def test_a_shutdown_adds_no_wear_and_earns_nothing(tmp_path):
    line = line_with("closed: 2027-08-02 - 2027-08-15", tmp_path)
    times = [(datetime(2027, *day) - ORIGIN) / timedelta(hours=1) for day in ((7, 26), (8, 18))]
    assert np.diff(Hours(line, "h", times[0]).clock(None, 1)(times)) == pytest.approx(7 * 8)
    assert working_year(line) == pytest.approx(365.25 * 24 * 50 / 52)


@pytest.mark.parametrize(
    ("keys", "said"),
    [
        ("closed: [2027-08-15 to 2027-08-02]", "ends before it begins"),
        ("closed: [02.08.2027]", "Write 2027-12-24"),
        ("windows: [2027-08-15 to 2027-08-02 6-14]", "windows.0.when: .* ends before it begins"),
        ("windows: [2027-08-02 to 15.08.2027 6-14]", "2027-08-02 to 2027-08-13 Mon-Fri"),
        ("windows: [2027-08-02 to 2027-08-04 Sat 6-14]", "none of its weekdays"),
        ("holidays: DE-XX", "Choose from: BB"),
        ("holidays: Atlantis", "unknown country"),
        ("time_zone: Berlin", "Europe/Berlin"),
        ("windows: [{when: 2027-08-03 6-14, every: 2 weeks}]", "from: 2027-08-03"),
        ("windows: [{when: 03.08.2027 6-14}]", "2027-08-03 06:00-14:00"),
    ],
)
def test_a_wrong_date_or_place_is_refused_with_its_remedy(keys, said, tmp_path):
    with pytest.raises(InputError, match=said):
        line_with(keys, tmp_path)
