"""Generated and damaged input ends in a result or an InputError, and soon."""

import io
import os
import zipfile
from collections import Counter

import openpyxl
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from inputs import EXAMPLES, ROOT, written

from assembly_sim.calibration.estimates import estimate
from assembly_sim.calibration.lives.records import records_of
from assembly_sim.calibration.logs.history_file import history_text
from assembly_sim.calibration.logs.options import LogOptions
from assembly_sim.calibration.logs.reader import read_history
from assembly_sim.calibration.start import start_line
from assembly_sim.io.lines.from_tasks import bare_line
from assembly_sim.io.lines.line_file import builtin_line, load_line, parse_line, save_line
from assembly_sim.model import spec
from assembly_sim.model.values import PARAMETERS
from assembly_sim.support.errors import InputError

EXAMPLES_EACH = int(os.environ.get("FUZZ_EXAMPLES", 60))
seeded = settings(
    max_examples=EXAMPLES_EACH,
    derandomize=True,
    database=None,
    deadline=20_000,
    suppress_health_check=list(HealthCheck),
)

FRAGMENTS = [
    *(bytes([byte]) for byte in b",;\t\n\r\"'{}[]:-&*!#0.9 \x00\xff"),
    *b"nan 1e999 1e-320 -1 null <<: !!set 2025-13-45 99:99 \xff\xfe \xc2\xb2 total +99:00".split(),
]
edits = st.lists(
    st.tuples(st.floats(0, 1), st.integers(0, 12), st.sampled_from([b"", *FRAGMENTS])), max_size=4
)
SCHEMAS = [(schema := spec.Line.model_json_schema()), *schema["$defs"].values()]
KEYS = sorted({"station_defaults", *(key for one in SCHEMAS for key in one["properties"])})
words = st.sampled_from([*KEYS, *PARAMETERS, "S1", "bearings", "inline", "pack", "²", ""])
values = st.recursive(
    st.none() | st.booleans() | st.integers(-1, 300) | st.floats() | words,
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(words, inner, max_size=3),
    max_leaves=5,
)


def mangled(content, changes):
    for where, length, fragment in changes:
        start = int(where * len(content))
        content = content[:start] + fragment + content[start + length :]
    return content


def check_line(path):
    line = load_line(path)
    save_line(line, path)
    assert load_line(path) == line


def check_tasks(path):
    tasks = bare_line(path, 3)[0].tasks
    assert {other for task in tasks for other in task.after} <= {task.name for task in tasks}


def check_records(path):
    history = read_history([path], LogOptions())
    assert len(history_text(history).splitlines()) > len(history.rows)
    records = records_of(history)
    assert all(0 <= x.entry < x.time for one in records.owners.values() for x in one.lives)
    fitted = start_line(records)
    estimate(records, fitted.models, "log")
    assert "wear:" in fitted.text


SAMPLES = {
    "line.yaml": ((ROOT / "conf/line/markov3.yaml").read_bytes(), check_line),
    "tasks.csv": ((EXAMPLES / "tasks.csv").read_bytes(), check_tasks),
    "models.csv": (
        b"id;time a;time b;after;station;eligible\n1;1,5;2;;1;1-2\n2;;3;1;;",
        check_tasks,
    ),
    "tasks.in2": (b"3\n4\n5\n6\n1,2\n1,3\n-1,-1\n", check_tasks),
    "tasks.alb": (
        b"<number of tasks>\n2\n<task times>\n1 4\n2 5\n<precedence relations>\n1,2",
        check_tasks,
    ),
    "log.csv": ((EXAMPLES / "log.csv").read_bytes()[:330], check_records),
    "lives.csv": (b"time,event,entry\n5,1,0\n9,1,2\n12,0,3\n14,1,0\n", check_records),
}


def assert_damage_is_read_or_refused(check, write):
    """`write(changes)` makes the file. A reader that refused everything, or nothing, would fail."""
    check(write([]))
    outcomes = Counter()

    @seeded
    @given(changes=edits.filter(bool))
    def try_damage(changes):
        path = write(changes)
        try:
            check(path)
        except InputError as error:
            assert path.name in str(error)
            outcomes["refused"] += 1
        else:
            outcomes["read"] += 1

    try_damage()
    assert outcomes["refused"] and outcomes["read"], outcomes


@pytest.mark.parametrize("name", SAMPLES)
def test_a_damaged_file_gives_a_sound_result_or_an_input_error(name, tmp_path):
    content, check = SAMPLES[name]
    assert_damage_is_read_or_refused(
        check, lambda changes: written(tmp_path, name, mangled(content, changes))
    )


def test_a_damaged_workbook_gives_a_sound_result_or_an_input_error(tmp_path):
    book, saved, path = openpyxl.Workbook(), io.BytesIO(), tmp_path / "t.xlsx"
    for row in (["task", "time", "after"], ["a", 1.5], ["b", 2, "a"]):
        book.active.append(row)
    book.save(saved)

    def write(changes):
        with zipfile.ZipFile(saved) as whole, zipfile.ZipFile(path, "w") as damaged:
            for name in whole.namelist():
                content = whole.read(name)
                damaged.writestr(name, mangled(content, changes) if "sheet1" in name else content)
        return path

    assert_damage_is_read_or_refused(check_tasks, write)


GEARMOTOR = builtin_line("gearmotor")


def test_any_value_in_any_place_gives_a_line_or_an_input_error():
    outcomes = Counter()

    @settings(seeded, max_examples=3 * EXAMPLES_EACH)
    @given(st.data())
    def try_value(data):
        plain = GEARMOTOR.model_dump(mode="json", exclude_none=True) | {"station_defaults": {}}
        for _ in range(data.draw(st.integers(1, 2))):
            node = plain
            while True:
                keys = [*node, data.draw(words)] if isinstance(node, dict) else range(len(node))
                key = data.draw(st.sampled_from(keys))
                child = node.get(key) if isinstance(node, dict) else node[key]
                if not (
                    isinstance(child, dict | list) and child != [] and data.draw(st.integers(0, 3))
                ):
                    break
                node = child
            node[key] = data.draw(values)
        try:
            line = parse_line(plain)
        except InputError as error:
            assert any(place in str(error) for place in ("line: ", ": cannot be read"))
            outcomes["refused"] += 1
        else:
            assert parse_line(line.model_dump(mode="json", exclude_none=True)) == line
            outcomes["read"] += 1

    try_value()
    assert outcomes["refused"] and outcomes["read"], outcomes
