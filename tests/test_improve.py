"""`improve` on lines whose bottleneck, losses and best remedy can be worked out on paper."""

import json
from pathlib import Path

import pytest
import yaml
from runs import command, read_results
from simulation import generated_line, keys

from assembly_sim.balancing.plans import planned_arrays
from assembly_sim.evaluation.kpis import kpis, with_intervals
from assembly_sim.evaluation.remedies.catalogue import remedies_of
from assembly_sim.evaluation.remedies.study import _money_at_stake
from assembly_sim.io.lines.line_file import builtin_line, load_line, parse_line, save_line
from assembly_sim.model.units import conversion
from assembly_sim.policies.rules.policy import RulePolicy
from assembly_sim.policies.rules.rule import Rule
from assembly_sim.sim.engines.rollout import simulate

YEAR = conversion("year", "min")
MARKUP = "<b>belt</b>"
# In 100 minutes of work the press stops for 10 and is repaired for 5, at a cost of 20.
PAPER = {
    "part_value": 10,
    "stations": [
        {"name": MARKUP, "time": 0.5, "buffer": 40, "stops": [{"mtbf": 20, "mttr": 1}]},
        {
            "name": "press",
            "time": 1,
            "stops": [{"mtbf": 20, "mttr": 2}],
            "wear": {"levels": 1, "life": 400},
            "corrective": {"time": 20, "cost": 80},
        },
    ],
}


def a_year(stops=10, repairs=5, cost=20):
    return YEAR * (1000 - cost) / (100 + stops + repairs)


def improve(folder, line, *more):
    (file := folder / "given.yaml").write_text(json.dumps(line))
    typed = [f"line_file={file}", "effort=0.15", "threads=1", *more, f"hydra.run.dir={folder}/run"]
    return command("improve", *typed)


@pytest.fixture(scope="module")
def paper_run(tmp_path_factory):
    folder = tmp_path_factory.mktemp("paper")
    own = [{"name": "Cheaper parts", "change": {"failure_cost_factor": 0.5}, "a_year": 100_000}]
    (folder / "own.yaml").write_text(yaml.safe_dump(own))
    costs = ["once.machine=2000000", "a_year.machine=100000", f"remedies={folder}/own.yaml"]
    assert improve(folder, PAPER, *costs) == 0
    return folder / "run"


def money(entries, kind, place):
    return [
        one["money_a_year"]["mean"]
        for one in entries
        if (one["kind"], one["place"]) == (kind, place)
    ]


def test_the_bottleneck_and_the_losses_are_those_worked_out_on_paper(paper_run):
    results = read_results(paper_run)
    assert (results["bottleneck"], results["bottleneck_shifts"]) == ("press", 0)
    assert results["profit_a_year"]["mean"] == pytest.approx(a_year(), rel=0.01)
    stops, failures, absorbed = results["losses"]
    assert [(one["kind"], one["place"]) for one in results["losses"]] == [
        ("short stops", "press"),
        ("failures", "press"),
        ("short stops", MARKUP),
    ]
    assert stops["money_a_year"]["mean"] == pytest.approx(a_year(stops=0) - a_year(), rel=0.06)
    assert failures["money_a_year"]["mean"] == pytest.approx(a_year(10, 0, 0) - a_year(), rel=0.06)
    assert abs(absorbed["money_a_year"]["mean"]) < 0.01 * stops["money_a_year"]["mean"]
    assert absorbed["hours_a_year"] == pytest.approx(YEAR / 60 / 1.15 * 0.5 / 20, rel=0.03)


def test_the_remedies_earn_what_they_do_on_paper_less_their_costs(paper_run):
    remedies = read_results(paper_run)["remedies"]
    best = remedies[0]
    assert (best["kind"], best["place"], best["confirmed"]) == ("machine", "press", True)
    gain = best["money_a_year"]["mean"]
    assert 0.9 * a_year() < gain < a_year()
    assert best["net_a_year"]["mean"] == pytest.approx(gain - 100_000 - 2_000_000 / 5)
    assert best["payback_years"] == pytest.approx(2_000_000 / (gain - 100_000))
    assert load_line(best["file"]).stations[1].machines == 2
    quarter = a_year(stops=7.5) - a_year()
    assert money(remedies, "stops", "press") == pytest.approx([quarter] * 2, rel=0.15)
    assert money(remedies, "repair", "press") == pytest.approx(
        [a_year(10, 3.75) - a_year()], rel=0.15
    )
    own = next(one for one in remedies if one["kind"] == "own")
    assert own["money_a_year"]["mean"] == pytest.approx(a_year(cost=10) - a_year(), rel=0.1)
    assert own["payback_years"] is None
    assert remedies[-1]["kind"] == "machine" and remedies[-1]["net_a_year"]["high"] < 0


def test_where_nothing_wears_the_faults_and_the_random_failures_are_priced(tmp_path):
    """A failure comes once in 400 minutes, and each repair brings another with a chance of 0.2."""
    press = {
        "name": "press",
        "time": 1,
        "wear": {"model": "weibull", "shape": 1, "scale": 400},
        "corrective": {"time": 0, "cost": 80, "infant": {"chance": 0.2, "life": 1}},
    }
    assert improve(tmp_path, {"part_value": 0, "stations": [press]}) == 0
    results, plain = read_results(tmp_path / "run"), YEAR * 80 / 400
    for entries, kind, saved in (
        ("losses", "planted faults", plain / 0.8 - plain),
        ("losses", "random failures", plain / 0.8),
        ("remedies", "faults", plain / 0.8 - plain / 0.9),
        ("remedies", "random", plain / 0.8 / 2),
    ):
        assert money(results[entries], kind, "press") == [pytest.approx(saved, rel=0.15)]


def test_names_stay_text_on_the_page_and_out_of_file_names(paper_run):
    page = (paper_run / "improve.html").read_text("utf-8")
    assert MARKUP not in page and "&lt;b&gt;belt&lt;/b&gt;" in page
    files = {Path(one["file"]) for one in read_results(paper_run)["remedies"]}
    assert files == set((paper_run / "remedies").resolve().iterdir())


@pytest.mark.parametrize(
    "changes, own, words",
    [
        ({"time_unit": "step"}, None, "given.yaml: `improve` speaks in money a year"),
        ({"part_value": 0, "stations": [{"time": 1}]}, None, "given.yaml: has no money"),
        ({}, "- {name: A}", "own.yaml: remedies.0: changes nothing"),
        ({}, "- {name: A, change: {buffer: {prss: 2}}}", "own.yaml: A: change.buffer: unknown"),
        ({}, "", "own.yaml: lists no remedy"),
    ],
)
def test_what_cannot_be_priced_is_refused_with_its_remedy(changes, own, words, tmp_path, capsys):
    (tmp_path / "own.yaml").write_text(own or "")
    more = [] if own is None else [f"remedies={tmp_path}/own.yaml"]
    assert improve(tmp_path, PAPER | changes, *more) == 2
    assert words in capsys.readouterr().err


@pytest.mark.parametrize("source", ["two_shifts", "sensed", 1001, 1004])
def test_every_remedy_is_another_line_that_can_be_read_back(source, tmp_path):
    spec = builtin_line(source) if isinstance(source, str) else generated_line(source)
    remedies = list(remedies_of(spec))
    assert len({one.line.model_dump_json() for one in remedies}) == len(remedies) > 8
    for one in {one.kind: one for one in remedies}.values():
        save_line(one.line, tmp_path / "line.yaml")
        assert load_line(tmp_path / "line.yaml") == one.line != spec


def test_waiting_for_parts_is_no_loss_and_the_lines_oee_is_its_bottlenecks():
    spec = parse_line(PAPER | {"stations": [{"name": "belt", "time": 0.06}, PAPER["stations"][1]]})
    line = planned_arrays(spec)
    sample = simulate(line, RulePolicy(line, Rule()), keys(40), (100, 20_000, "worn"), 1)
    figures = with_intervals(kpis(spec, line, sample))
    belt, press = (one["oee"] for one in figures["stations"].values())
    assert belt["availability"]["mean"] == pytest.approx(1)
    assert belt["utilisation"]["mean"] == pytest.approx(0.06 / 1.15, rel=0.01)
    assert press["availability"]["mean"] == pytest.approx(1 / 1.15, rel=0.01)
    assert figures["oee"] == press


def test_a_remedy_for_set_ups_is_ranked_by_what_they_lose():
    losses = [
        {"kind": "set-ups", "place": place, "money_a_year": {"mean": money}}
        for place, money in (("first", 1), ("last", 9))
    ]
    at_stake = _money_at_stake(losses, ["first", "last"])
    assert at_stake == {("setup", "first"): 1, ("setup", "last"): 9}
