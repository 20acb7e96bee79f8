"""report.html, from what a run has stored."""

from pathlib import Path
from typing import Any

from assembly_sim.evaluation.verdict import training_sentence
from assembly_sim.io.runs.analysis import Analysis
from assembly_sim.io.runs.results import RuleFields, Scores, has_agents
from assembly_sim.io.yaml_file import yaml_text
from assembly_sim.model.members import types_of
from assembly_sim.model.spec import Line
from assembly_sim.model.station_spec import Job
from assembly_sim.policies.rules.rule import Rule
from assembly_sim.reports.pages import explanation, outcomes, trust
from assembly_sim.reports.pages.answer import answer, compared_policies, title_of
from assembly_sim.reports.pages.change_list import ChangeList
from assembly_sim.reports.pages.diagram import diagram_of
from assembly_sim.reports.pages.gantt import gantt_chart
from assembly_sim.reports.pages.hidden_wear import inspection_rows, readings_chart, spare_rows
from assembly_sim.reports.pages.page import write_page
from assembly_sim.reports.pages.rule_cards import rule_rows, rule_sentences
from assembly_sim.reports.pages.sharing import sharing_section
from assembly_sim.reports.pages.units import analysis_for_display, results_for_display
from assembly_sim.reports.pages.wording import NOTHING, RULE_WORDS, number, period

LONGEST_LISTING = 200_000
"""The page repeats the line file only if it has at most so many characters."""


def write_run_page(
    path: Path, spec: Line, results: Scores, analysis: Analysis, changes: ChangeList
) -> None:
    """Write a run's report.html from its stored results and analysis."""
    results, analysis = results_for_display(spec, results), analysis_for_display(results, analysis)
    rule = compared_policies(results)[-1]
    curves: dict[str, Any] = dict(results)
    charts = {
        key: outcomes.learning_chart(results, curves[key])
        for key in ("validation", "switch_validation")
        if key in results and curves[key]["curve"][-1]["decisions"] and has_agents(results)
    }
    words_in_names = {word for name in results["policies"] for word in name.split("+")}
    listing = yaml_text(spec.model_dump(mode="json", exclude_defaults=True))
    write_page(
        path,
        "run.html",
        f"Line report: {spec.name}",
        spec=spec,
        results=results,
        number=number,
        period=period(results)[1],
        answer=answer(spec, results, analysis, changes),
        trust={
            "log": trust.log_rows(results),
            "doubts": trust.uncertainty_rows(spec, results),
            "cases": trust.case_rows(results, analysis),
        },
        policy_chart=outcomes.policy_chart(results),
        policy_rows=outcomes.policy_rows(results),
        rule_words={word: text for word, text in RULE_WORDS.items() if word in words_in_names},
        rule=_rule_card(spec, results["rules"][rule]) | {"title": title_of(results, rule)},
        sharing=sharing_section(spec, results),
        profit_chart=outcomes.profit_chart(results),
        profit_rows=outcomes.profit_rows(results),
        time_chart=outcomes.time_chart(results),
        oee_rows=outcomes.oee_rows(results),
        component_rows=outcomes.component_rows(results),
        spare_rows=spare_rows(spec, results),
        readings=readings_chart(spec, analysis["timeline"]),
        timeline=analysis["timeline"],
        gantt=gantt_chart(spec, results, analysis["timeline"]),
        agents=_agents_section(spec, results, analysis) if has_agents(results) else None,
        learning=charts,
        training=training_sentence(results),
        flow=diagram_of(spec),
        station_rows=_station_rows(spec),
        listing=listing if len(listing) <= LONGEST_LISTING else "See line.yaml beside this page.",
    )


def _agents_section(spec: Line, results: Scores, analysis: Analysis) -> dict[str, Any]:
    """Return the template's values for what the agents learned, and for the what-ifs."""
    plans, cases = analysis["plans"], analysis["what_if"]
    return {
        **analysis,
        "maps": [
            (explanation.member_of(spec, habit).type_name, explanation.service_map(spec, habit))
            for habit in analysis["services"]
        ],
        "lead": explanation.lead_sentences(analysis.get("lead", ())),
        "inspection_rows": inspection_rows(spec, analysis.get("inspections", ())),
        "plan_chart": plans and explanation.plan_chart(spec, plans),
        "balance_rows": plans and explanation.balance_rows(spec, plans),
        "rule": _rule_card(spec, analysis["short_rule"]["rule"]),
        "what_if_chart": explanation.what_if_chart(results, cases),
        "what_if_rows": explanation.what_if_rows(results, cases),
        "settings": yaml_text(analysis["trained_with"]),
    }


def _rule_card(spec: Line, fields: RuleFields) -> dict[str, Any]:
    """Return the table and the sentences that describe a stored rule."""
    rule = Rule.from_dict(fields)
    return {"rows": rule_rows(spec, rule), "sentences": list(rule_sentences(spec, rule))}


def _station_rows(spec: Line) -> list[dict[str, str]]:
    """Return the line file's main parameters, with a row for each type of component."""
    types = types_of(spec)
    has_overhauls = any(member.spec.overhaul for member in types)
    rows = []
    for member in types:
        station = spec.stations[member.station]
        component = member.spec
        row = {
            "Station": member.type_name,
            "Machines": str(station.machines),
            "Places after it": NOTHING if station is spec.stations[-1] else str(station.buffer),
            "Mean life": number(component.wear.mean_life if component.wear else None, 3),
            "Service": _job_words(component.preventive),
            "Repair": _job_words(component.corrective),
        }
        if has_overhauls:
            row["Overhaul"] = _job_words(component.overhaul)
        rows.append(row)
    return rows


def _job_words(job: Job | None) -> str:
    return f"takes {job.time.expected:,.6g}, costs {job.cost:,.10g}" if job else NOTHING
