"""A line file loads as written, or is refused with every problem and its place."""

import json

import jsonschema
import pytest
import yaml
from inputs import AWKWARD_NAMES, EXAMPLES, OUTSIDE_DATA, ROOT, needs_outside_data, refused, written

from assembly_sim.io.lines.line_file import (
    builtin_line,
    files_of_line,
    load_line,
    parse_line,
    save_line,
)
from assembly_sim.io.lines.schema import schema_text
from assembly_sim.io.runs.folder import RunFolder
from assembly_sim.io.yaml_file import read_yaml
from assembly_sim.model import limits
from assembly_sim.model.station_spec import Wear
from assembly_sim.model.values import Distribution
from assembly_sim.support.errors import InputError

OWN_LINES = [*sorted((ROOT / "conf/line").glob("*.yaml")), EXAMPLES / "line.yaml"]
REPAIRED = {"time": 1, "corrective": {"time": 5}}


def station(**keys):
    return parse_line({"stations": [keys]}).stations[0]


@pytest.mark.parametrize("path", OWN_LINES, ids=lambda path: path.stem)
def test_a_line_survives_saving_and_plain_data(path, tmp_path):
    line = load_line(path)
    save_line(line, tmp_path / "saved.yaml")
    assert load_line(tmp_path / "saved.yaml") == line
    assert parse_line(line.model_dump(mode="json", exclude_none=True)) == line


@needs_outside_data
def test_the_benchmark_lines_load():
    lines = {
        path.stem: parse_line(read_yaml(path).data, path.name, OUTSIDE_DATA / "scholl")
        for path in (ROOT / "benchmarks" / "lines").glob("*.yaml")
    }
    assert (len(lines["kilbridge"].tasks), len(lines["tonge"].stations)) == (45, 10)


def test_defaults_merge_key_by_key():
    shafts = builtin_line("gearmotor").stations[1]
    assert shafts.wear == Wear(levels=8, life=2600, slowdown=0.3, shock=0.001)
    assert (shafts.buffer, shafts.preventive.cost, shafts.preventive.time.mean) == (4, 120, 30)


def test_another_kind_does_not_inherit_parameters_it_cannot_use():
    defaults = {
        "time": 1,
        "wear": {"levels": 5, "life": 50, "tick": 1, "slowdown": 0.2},
        "corrective": {"time": {"dist": "lognormal", "mean": 9, "cv": 0.5}},
    }
    own = {
        "wear": {"model": "weibull", "shape": 2, "scale": 10},
        "corrective": {"time": {"dist": "exponential"}},
    }
    line = parse_line({"station_defaults": defaults, "stations": [own, {"wear": None}]})
    first, second = line.stations
    assert first.wear == Wear(model="weibull", levels=5, shape=2, scale=10, slowdown=0.2)
    assert first.wear.mean_life == pytest.approx(8.862269)
    assert first.corrective.time == Distribution(dist="exponential", mean=9)
    assert second.wear is None


def test_a_random_station_time_becomes_a_time_and_a_multiplier():
    found = station(time={"dist": "triangular", "low": 1, "mode": 2, "high": 9})
    assert found.time == 4
    assert found.task_time == Distribution(dist="triangular", low=0.25, mode=0.5, high=2.25)


@pytest.mark.parametrize(
    ("keys", "cause"),
    [
        ({"time": {"dist": "integers", "low": 1, "high": 3}}, "time cannot be integers"),
        ({"time": 1, "task_time": {"dist": "exponential", "mean": 2}}, "mean must be 1"),
        ({"time": 1, "wear": {"levels": 2, "life": 9}}, "needs a repair"),
        (REPAIRED | {"wear": {"life": 9}}, "wear.levels: is missing"),
        (REPAIRED | {"wear": {"levels": 3, "life": 9, "tick": 4}}, "life / levels = 3"),
        (REPAIRED | {"wear": {"levels": 3, "shape": 2, "scale": 9}}, "need `model: weibull`"),
        ({"time": 1, "overhaul": {"time": {"dist": "gamma", "mean": 1}}}, "takes mean, cv"),
        ({"time": 1, "overhaul": {"time": {"dist": "uniform", "low": 2, "high": 1}}}, "low (2)"),
        ({"time": 1, "preventive": {"time": 1, "restores": 0}}, "must be more than 0"),
        ({"time": True}, "must be a number"),
        ({"time": float("inf")}, "must be a finite number"),
        ({"time": 0}, "has no work"),
        ({}, "Give each station a time"),
        ({"time": 1, "buffer": limits.BUFFER + 1}, "at most 10,000"),
    ],
)
def test_a_wrong_station_is_explained(keys, cause):
    assert cause in refused(station, **keys)


def test_all_problems_come_at_once_with_their_lines(tmp_path):
    text = """\
crewz: 2
stations: [{name: A}, {name: B}, {name: B}]
station_defaults:
  buffer: -1
  wear: {levels: 4, lfe: 9}
tasks:
  - {name: a, time: 1, after: [c]}
  - {name: b, time: .nan, after: [a]}
  - {name: c, time: 1, after: [b, presss]}
  - {name: press, time: {big: 1}}
  - {name: late, time: 1, station: B}
  - {name: early, time: 1, after: [late], station: A}
part_value: 1
part_value: 2
"""
    message = refused(load_line, written(tmp_path, "bad.yaml", text))
    for expected in (
        "line 1: crewz: unknown key. Did you mean 'crews'?",
        "line 2: station 'B': name: duplicate name",
        "line 4: station_defaults.buffer: must be at least 0",
        "line 5: station_defaults.wear.lfe: unknown key. Did you mean 'life'?",
        "line 7: task 'a': after: precedence cycle: 'a' -> 'b' -> 'c' -> 'a'",
        "line 8: task 'b': time: must be a number",
        "line 9: task 'c': after: unknown task 'presss'. Did you mean 'press'?",
        "line 10: task 'press': time: unknown model 'big'",
        "line 12: task 'early': station: 'early' must be done by 'A', but comes after 'late'",
        "line 14: part_value: given twice, first on line 13",
    ):
        assert f"bad.yaml, {expected}" in message
    assert message.startswith("10 problems")


def test_errors_in_a_line_and_in_its_table_come_together(tmp_path):
    written(tmp_path, "t.csv", "task,time,after\na,-1,\nb,1,z\n")
    message = refused(load_line, written(tmp_path, "l.yaml", "stations: 2\ncrews: 0\ntasks: t.csv"))
    assert "l.yaml, line 2: crews" in message
    assert "t.csv, row 2: time: found '-1'" in message
    assert "t.csv, row 3: task 'b': after: unknown task 'z'" in message


def test_order_holds_through_a_skipped_task_but_its_station_does_not():
    def line(middle_time):
        tasks = [
            {"name": "a", "time": 1, "station": {"x": "S1", "y": "S2"}},
            {"name": "b", "time": middle_time, "after": ["a"], "station": "S1"},
            {"name": "c", "time": 1, "after": ["b"], "eligible": ["S1", "S2"]},
        ]
        return {"models": {"x": 1, "y": 1}, "stations": 3, "tasks": tasks}

    assert len(parse_line(line({"x": 1})).tasks) == 3
    assert "for model 'y'" in refused(parse_line, line(1))
    too_late = line({"x": 1})
    too_late["tasks"][0]["station"]["y"] = "S3"
    assert "'c' must be done by 'S2' for model 'y'" in refused(parse_line, too_late)


@pytest.mark.parametrize("name", ["no", "010", "1.10", "22:00", "${x}", "2025-01-01", "Größe"])
def test_unquoted_names_stay_text(name, tmp_path):
    path = written(tmp_path, "l.yaml", f"stations:\n- name: {name}\n  time: 1e-3\n")
    found = load_line(path).stations[0]
    assert (found.name, found.time) == (name, 0.001)


def test_awkward_names_survive_saving(tmp_path):
    names = [*AWKWARD_NAMES, "null", "<<", "1e3"]
    tasks = [{"name": name, "time": {name: 1}} for name in names]
    line = parse_line({"stations": names, "models": dict.fromkeys(names, 1), "tasks": tasks})
    save_line(line, tmp_path / "l.yaml")
    assert load_line(tmp_path / "l.yaml") == line
    assert [task.name for task in line.tasks] == names


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_a_line_file_may_be_saved_in_the_usual_encodings(encoding, tmp_path):
    text = "name:\N{NO-BREAK SPACE}Größe\r\nstations: [{time: 1}]\r\n"
    assert load_line(written(tmp_path, "l.yaml", text.encode(encoding))).name == "Größe"


def test_anchors_and_merges_are_followed(tmp_path):
    text = "stations:\n- &a {name: A, time: 2, buffer: 5}\n- {<<: *a, name: B}\n"
    second = load_line(written(tmp_path, "l.yaml", text)).stations[1]
    assert (second.name, second.time, second.buffer) == ("B", 2, 5)


BOMB = "a0: &a0 [x, x]\n" + "".join(f"a{i}: &a{i} [{f'*a{i - 1},' * 9}]\n" for i in range(1, 12))


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("stations: [{time: 1,5}]", "Write decimals with a point"),
        ("stations:\n\t- {time: 1}", "line 2: not valid YAML"),
        ("stations: 1\n---\nstations: 2", "2 documents"),
        ("", "expected a line file"),
        ("version: 2\nstations: [{time: 1}]", "Upgrade"),
        ("stations: 2\ntasks: gone.csv", "gone.csv: cannot be read"),
        ("stations: 201", "from 1 to 200"),
        ("stations: 1\ntasks: [" + "{name: a, time: 1}," * 2001 + "]", "the limit is 2,000"),
        ("stations: 9\nstation_defaults: " + str(dict.fromkeys(range(300), 1)), "200 values"),
        (BOMB, "aliases expanded"),
        ("a: &a [*a]", "aliases expanded"),
        ("[" * 100_000, "nesting"),
        ("models: []\nstations: 1", "must be a mapping, such as {key: value}"),
        ("#" * (limits.FILE_BYTES + 1), "limit of 20 MB"),
    ],
    ids=lambda value: value[:24],
)
def test_a_bad_or_oversized_file_is_refused_with_its_cause(text, cause, tmp_path):
    assert cause in refused(load_line, written(tmp_path, "l.yaml", text))


def test_a_copy_has_the_line_and_its_task_file_byte_for_byte(tmp_path):
    with RunFolder(tmp_path).claimed("train") as folder:
        folder.keep_inputs(files_of_line(EXAMPLES / "line.yaml"))
    for name in ("line.yaml", "tasks.csv"):
        assert (tmp_path / "input" / name).read_bytes() == (EXAMPLES / name).read_bytes()


def keys_in(schema):
    parts = [schema, *schema["$defs"].values()]
    return [sorted(part.get("anyOf", [part])[-1]["properties"]) for part in parts]


def test_the_published_schema_accepts_our_lines_and_catches_mistakes():
    schema = json.loads((ROOT / "docs/line.schema.json").read_text())
    current = keys_in(json.loads(schema_text()))
    assert keys_in(schema) == current, "run assembly-sim schema"
    validator = jsonschema.Draft7Validator(schema)
    for path in OWN_LINES:
        validator.validate(json.loads(json.dumps(yaml.safe_load(path.read_text()), default=str)))
    for wrong in ({"crewz": 1}, {"crews": -1}, {"station_defaults": {"wear": {"life": -1}}}):
        assert not validator.is_valid({"stations": 2} | wrong)


def test_a_bad_routine_and_a_misspelt_trade_are_each_the_only_problem():
    jobs = {"preventive": {"time": 1, "trade": "mechanic"}, "corrective": {"time": 2}}
    line = {
        "crews": {"mechanic": 1},
        "stations": [{"name": "A", "time": 1, "wear": {"life": 90, "levels": 2}, **jobs}],
        "practice": [{"service": "A", "every": 50}],
    }
    routine = {"name": "round", "machine": "A", "every": 0, "time": 1}
    with pytest.raises(InputError, match=r"\A[^\n]*routine 'round': every[^\n]*\Z"):
        parse_line(line | {"routines": [routine]})
    shift = {"when": "Mon-Fri 06:00-14:00", "crews": {"mechanic": 1, "mecanic": 1}}
    with pytest.raises(InputError, match="Did you mean 'mechanic'"):
        parse_line(line | {"calendar": {"shifts": [shift]}})
