import json
import re
import shutil
from dataclasses import replace

import numpy as np
import pytest
from inputs import AWKWARD_NAMES, refused
from runs import command, read_results
from simulation import generated_line, keys
from untrained import untrained

from assembly_sim.balancing.plans import planned_arrays
from assembly_sim.evaluation.decision_log import DecisionLogger
from assembly_sim.evaluation.experiment import Experiment
from assembly_sim.evaluation.verdict import verdict
from assembly_sim.io.lines.line_file import builtin_line, parse_line, save_line
from assembly_sim.io.runs.folder import RunFolder
from assembly_sim.model.arrays import arrays_of, digest_of
from assembly_sim.model.changes import changed_line
from assembly_sim.model.same_shape import matched_line
from assembly_sim.policies.rules.policy import RulePolicy
from assembly_sim.policies.rules.rule import Rule
from assembly_sim.reports.analysis.finish import finish_run
from assembly_sim.reports.analysis.habits import plan_habits, service_habits
from assembly_sim.reports.pages.wording import year_of
from assembly_sim.sim.engines.fast import FastEngine
from assembly_sim.sim.engines.rollout import roll_out
from assembly_sim.support.progress import Progress
from assembly_sim.training.devices import torch_threads

BRIEF = {"eval.replications": 3, "eval.warmup": 0, "eval.horizon": 120}
WEARING = {
    "time": 1,
    "wear": {"levels": 4, "life": 40},
    "preventive": {"time": 2, "cost": 1},
    "corrective": {"time": 9, "cost": 5},
}


def opened(browser, folder):
    """The page, once it is known to have drawn every chart with no network and no error."""
    page, faults = browser.new_page(offline=True), []
    page.on("pageerror", faults.append)
    page.on("console", lambda message: message.type == "error" and faults.append(message.text))
    page.on("request", lambda r: r.url.startswith(("file:", "data:")) or faults.append(r.url))
    page.goto((folder / "report.html").as_uri())
    page.wait_for_function(
        """[...document.querySelectorAll('figure')].every(
            figure => figure.querySelector('.trace .point, .hm image'))"""
    )
    assert faults == []
    return page


def traces(page, chart):
    return page.eval_on_selector(f"#{chart}-chart .js-plotly-plot", "plot => plot.data")


def table(page, name):
    cells = "rows => rows.map(row => [...row.cells].map(cell => cell.textContent))"
    return {row[0]: row[1:] for row in page.eval_on_selector_all(f"#{name}-table tr", cells)[1:]}


def shown(text):
    return float(text.replace(",", "").removesuffix("%")) / (100 if "%" in text else 1)


def analysis_of(folder):
    return json.loads((folder / "analysis.json").read_bytes())


def experiment_for(trained, spec=None):
    spec = spec or trained.spec
    line = arrays_of(spec, trained.plans)
    return Experiment.set_up(spec, line, trained.settings, RulePolicy(line, Rule()))


@torch_threads(1)
def finished(trained, folder):
    run, scored = RunFolder(folder), trained.scored(trained.spec, trained.settings, Progress())
    trained.save(run)
    run.write_line(trained.spec)
    scored.write_replications(run.replications_file)
    run.write_results(scored.results)
    finish_run(run, Progress())
    return folder


def text_of(folder):
    page = (folder / "report.html").read_text("utf-8").partition("<body>")[2]
    return re.sub(r"<(script|style|pre)\b.*?</\1>|<[^>]*>", " ", page, flags=re.DOTALL)


def test_a_page_has_no_way_out_and_no_button_over_a_legend(browser, trained_run):
    page = opened(browser, trained_run)
    buttons = page.eval_on_selector_all(".modebar-btn", "all => all.map(one => one.dataset.title)")
    assert len(set(buttons)) == 1 and "Download" in buttons[0]
    links = page.eval_on_selector_all("[href], [src], form", "all => all.map(one => one.outerHTML)")
    assert not [link for link in links if re.search(r'(href|src|action)="(?!#|data:|blob:)', link)]
    assert "default-src 'none'" in page.get_attribute("meta[http-equiv]", "content")
    gaps = page.eval_on_selector_all(
        "figure:has(.legend)",
        """all => all.map(one => one.querySelector('.modebar-btn').getBoundingClientRect().left
            - one.querySelector('.legend').getBoundingClientRect().right)""",
    )
    assert gaps and min(gaps) > 0


def test_the_page_shows_the_numbers_of_results_json(browser, trained_run):
    page, results = opened(browser, trained_run), read_results(trained_run)
    policies, learned = results["policies"], results["policies"]["learned"]
    assert (trained_run / "report.html").stat().st_size < 8e6
    assert page.locator("figure").count() == 7 + len(learned["stations"])
    assert verdict(results) in page.inner_text("#answer")
    headline = re.search(r": (\S+) a year over running to failure", page.inner_text(".headline"))
    worths = [shown(row[-1]) for row in table(page, "changes").values()]
    assert sum(worths) == pytest.approx(shown(headline[1]), rel=0.01)

    rates = sorted((policy["profit_rate"]["mean"] for policy in policies.values()), reverse=True)
    leads = [(rate - rates[-1]) * year_of(results)[0] for rate in rates[:-1]]
    assert traces(page, "policies")[0]["x"] == pytest.approx(leads)
    assert page.locator("#diagram rect").count() == len(learned["stations"])
    rows = table(page, "policies")
    for name, policy in policies.items():
        profit, interval, parts, *_ = rows["the agents" if name == "learned" else name]
        figures = list(map(shown, [profit, *interval.split(" to ")]))
        assert figures == pytest.approx(list(policy["profit_rate"].values()), rel=1e-3)
        assert shown(parts) == pytest.approx(policy["throughput"]["mean"] * 60_000, rel=1e-3)

    lead = learned["profit_rate"]["mean"] - policies[results["best_rule"]]["profit_rate"]["mean"]
    *steps, total = traces(page, "profit")[0]["x"]
    assert [sum(steps), total] == pytest.approx([lead * 60_000] * 2)
    money = re.search(r"difference of (\S+)", page.inner_text("#answer"))[1]
    assert shown(money) == pytest.approx(lead * 60_000, rel=5e-3)

    stations = learned["stations"].values()
    assert traces(page, "time")[0]["x"] == [one["time"]["working"]["mean"] for one in stations]
    oee = [shown(row[3]) for row in table(page, "oee").values()]
    assert oee == pytest.approx([one["oee"]["oee"]["mean"] for one in stations], abs=5e-4)
    curve = [point["profit_rate"]["mean"] for point in results["validation"]["curve"]]
    assert traces(page, "learning")[0]["y"] == curve
    gains = [results["gain"], *(case["gain"] for case in analysis_of(trained_run)["what_if"])]
    listed = [shown(row[2]) for row in table(page, "what-if").values()]
    assert listed == pytest.approx([gain["mean"] for gain in gains], abs=5e-4)


def test_markup_in_names_stays_text(browser, tmp_path):
    names = [*AWKWARD_NAMES[-4:], "<img src=x onerror=f()>", "%{y} &amp; <br>"]
    line = {"name": "<i>line</i>", "time_unit": "<b>h", "station_defaults": WEARING}
    spec = parse_line(line | {"stations": [{"name": name} for name in names]})
    page = opened(browser, finished(untrained(spec, **BRIEF), tmp_path))
    assert page.inner_text("h1") == "Line report: <i>line</i>"
    assert list(table(page, "oee")) == names
    for chart in ("time", "gantt"):
        ticks = page.locator(f"#{chart}-chart g.ytick").all_text_contents()
        assert [tick.strip() for tick in ticks[: len(names)]] == names
    assert page.locator("#gantt-chart .xtitle").text_content() == "time (<b>h)"
    assert page.locator("img").count() == 0


def test_a_rule_alone_gets_a_page_too(browser, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    arguments = ["line=markov3", "policy=threshold", "policy.levels=2", "hydra.run.dir=out"]
    assert command("evaluate", *arguments, "eval.replications=1") == 0
    assert "report.html" in capsys.readouterr().out
    page = opened(browser, tmp_path / "out")
    assert re.match(
        r"The rule threshold earns .* \(one replication\)", page.inner_text(".headline")
    )
    assert {row[0].split(" of ")[0] for row in table(page, "rule").values()} == {"level 2"}


@pytest.mark.parametrize(
    ("spec", "options", "sentence"),
    [
        (parse_line({"stations": [{"time": 1}]}), {}, "No station wears"),
        (parse_line({"stations": [WEARING], "part_value": 0}), {}, "No task can move"),
        (generated_line(4), {"agent": "reassignment"}, "run_to_failure decides maintenance"),
        (generated_line(4), {"agent.actions": "moves", "eval.replications": 1}, "One replication"),
    ],
)
def test_unusual_runs_get_a_sensible_page(spec, options, sentence, tmp_path):
    text = text_of(finished(untrained(spec, **BRIEF | options), tmp_path))
    assert sentence in text
    assert not re.search(r"\b(None|nan|inf)\b", text)


def test_a_rule_is_read_back_from_its_own_decisions():
    covers = ("cover", "none", "cover", "cover", "none", "cover")
    rule = Rule((3, 5, 4, 2, 6, 4), priority="worn", cover_services=covers)
    spec = changed_line(builtin_line("gearmotor"), {"crews": 6})
    trained = untrained(spec, **BRIEF | {"eval.horizon": 20_000, "eval.replications": 8})
    experiment, line = experiment_for(trained), trained.arrays()
    watcher = DecisionLogger(RulePolicy(line, rule))
    sample = roll_out(FastEngine(line, 8), watcher, keys(8), 0, 20_000)
    log = watcher.log()
    assert trained.short_rule(experiment, log) == rule
    for s, habit in enumerate(service_habits(line, log)):
        for counts in habit["maps"].values():
            assert counts["jobs"].sum() == sample.jobs["started"][:, 1 + s].sum()
            assert np.flatnonzero(counts["jobs"].sum(axis=1)).tolist() == [rule.levels[s]]
    covered = plan_habits(line, log)["shares"]["planned"]["cover"]
    assert covered == pytest.approx([1.0 * (cover == "cover") for cover in covers], abs=0.1)


@torch_threads(1)
def test_what_ifs_and_the_short_rule_are_scored_as_evaluate_would(tmp_path):
    spec = parse_line({"stations": 2, "station_defaults": WEARING})
    trained = untrained(spec, partner=Rule(levels=(2, 2)), **BRIEF)
    analysis = analysis_of(finished(trained, tmp_path))
    cases = {(case["figure"], case["factor"]): case for case in analysis["what_if"]}
    assert len(cases) == 6
    experiment = experiment_for(trained, changed_line(spec, {"life_factor": 0.75}))
    rate = experiment.test(trained.policy(experiment.line)).profit_rate.mean()
    assert cases["lives", 0.75]["learned"]["mean"] == pytest.approx(rate)
    assert cases["costs", 0.75]["rule"]["mean"] > cases["costs", 1.25]["rule"]["mean"]

    experiment, short = experiment_for(trained), analysis["short_rule"]
    rate = experiment.test(
        RulePolicy(experiment.line, Rule.from_dict(short["rule"]))
    ).profit_rate.mean()
    agents = read_results(tmp_path)["policies"]["learned"]["profit_rate"]["mean"]
    assert short["against_agents"]["mean"] == pytest.approx((rate - agents) / abs(agents))


def test_the_timeline_has_the_jobs_of_the_first_replication(tmp_path):
    spec = parse_line({"stations": 2, "station_defaults": WEARING})
    trained = untrained(spec, partner=Rule(levels=(2, 2)), **BRIEF)
    timeline, line = analysis_of(finished(trained, tmp_path))["timeline"], trained.arrays()
    policy = RulePolicy(line, trained.baselines.best)
    sample = roll_out(FastEngine(line, 1), policy, keys(1), 0, timeline["until"])
    serviced = [stop[0] for stop in timeline["policies"]["threshold"]["stops"] if "service" in stop]
    assert (
        np.bincount(serviced).tolist()
        == sample.jobs["started"][0, line.components["service"]].tolist()
    )


def test_report_rebuilds_the_page_without_the_policy(trained_run, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name in ("results.json", "line.yaml", "analysis.json"):
        shutil.copy(trained_run / name, tmp_path)
    assert command("report", "run=.", "hydra.run.dir=.") == 0
    assert text_of(tmp_path) == text_of(trained_run)
    assert read_results(tmp_path) == read_results(trained_run)
    (tmp_path / "analysis.json").write_text("{")
    assert "analysis.json: damaged" in refused(finish_run, RunFolder(tmp_path), Progress())


def test_an_analysis_of_other_results_is_made_again(tmp_path):
    trained = untrained(parse_line({"stations": [WEARING]}), **BRIEF)
    first = analysis_of(finished(trained, tmp_path))
    reseeded = replace(trained, settings=trained.settings.model_copy(update={"seed": 1}))
    assert analysis_of(finished(reseeded, tmp_path))["timeline"] != first["timeline"]
    assert analysis_of(finished(trained, tmp_path)) == first


def test_a_run_is_scored_on_another_line_of_its_shape(trained_run, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    save_line(
        changed_line(builtin_line("pumps"), {"cost_factor": 0, "buffer": 9}), tmp_path / "l.yaml"
    )
    arguments = [f"{key}={value}" for key, value in BRIEF.items()]
    arguments += [f"run={trained_run}", "line_file=l.yaml", "hydra.run.dir=out"]
    assert command("evaluate", *arguments) == 0
    learned = read_results(tmp_path / "out")["policies"]["learned"]
    assert learned["profit_rate"]["mean"] == pytest.approx(learned["profit"]["revenue"]["mean"])
    assert "for other figures than this line" in text_of(tmp_path / "out")


def pumps_with(edit):
    spec = builtin_line("pumps")
    data = spec.model_dump(mode="json", exclude_none=True)
    edit(data)
    return spec, planned_arrays(spec).plans, parse_line(data), "other.yaml"


def test_the_order_of_tasks_and_models_is_no_difference():
    def reverse(data):
        data["tasks"].reverse()
        data["models"] = dict(reversed(data["models"].items()))

    spec, plans, *other = pumps_with(reverse)
    fitted = matched_line(spec, plans, *other)
    assert digest_of(arrays_of(fitted, plans)) == digest_of(planned_arrays(spec))


@pytest.mark.parametrize(
    ("edit", "difference"),
    [
        (lambda line: line["stations"].append({"name": "pack"}), "it has 5 stations, not 4"),
        (lambda line: line["tasks"].pop(), "it lacks the task 'crate'"),
        (lambda line: line["tasks"][1].update(after=[]), "'press bearings' comes after []"),
        (lambda line: line["tasks"][1].pop("eligible"), "'press bearings' is eligible for"),
        (lambda line: line["tasks"][0].update(station="rotor"), "at home in 'rotor'"),
        (lambda line: line["stations"][0]["wear"].update(levels=9), "wear in 9 levels"),
        (lambda line: line.update(time_unit="s"), "time_unit is 's', not 'min'"),
    ],
)
def test_another_shape_is_refused_by_name(edit, difference):
    assert difference in refused(matched_line, *pumps_with(edit))
