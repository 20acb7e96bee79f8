"""The work of `improve`, which the command and `improve_line` share."""

import re
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Annotated, cast

from pydantic import Field

from assembly_sim.balancing.plans import home_arrays, planned_arrays
from assembly_sim.evaluation.log_check import types_unlike_log
from assembly_sim.evaluation.remedies.catalogue import Kind, Remedy, remedies_of
from assembly_sim.evaluation.remedies.costs import Cost, cost_of, read_user_remedies
from assembly_sim.evaluation.remedies.crew_load import busiest_trade, crew_loads
from assembly_sim.evaluation.remedies.study import Study, TriedRemedy, check_has_money
from assembly_sim.evaluation.settings import Count
from assembly_sim.io.lines.line_file import save_line
from assembly_sim.io.runs.folder import RunFolder
from assembly_sim.io.runs.improvement import Improvement, ScoredRemedy
from assembly_sim.model.members import types_of
from assembly_sim.model.spec import Line
from assembly_sim.model.values import Amount, Positive
from assembly_sim.policies.rules.tuning import tune_rules
from assembly_sim.reports.pages.improve_page import write_improve_page
from assembly_sim.support.progress import Progress
from assembly_sim.support.settings import Settings
from assembly_sim.training.settings import train_settings


class ImproveSettings(Settings):
    """ImproveSettings holds the keys of conf/improve.yaml that do not name the line."""

    remedies: str | None
    once: dict[Kind, Amount | None]
    a_year: dict[Kind, Amount | None]
    years: Positive
    effort: float = Field(gt=0, le=100)
    seed: int = Field(ge=0, lt=2**63, strict=True)
    threads: Annotated[Count, Field(le=1024)]


def improve(
    spec: Line,
    source: str,
    settings: ImproveSettings,
    folder: RunFolder,
    inputs: Sequence[Path],
    progress: Progress,
) -> Improvement:
    """Find a line's bottleneck, its losses and its best remedies, and write them into `folder`.

    `source` names the line in errors, and `inputs` are the files that it comes from. The last run
    in `folder` is replaced. Raises InputError if the line has no money or no real time unit.
    """
    check_has_money(spec, home_arrays(spec), source)
    remedies: list[tuple[Remedy, Cost | None]] = []
    if settings.remedies:
        remedies += read_user_remedies(Path(settings.remedies), spec)
        inputs = [*inputs, Path(settings.remedies)]

    with folder.claimed("improve", inputs):
        line = planned_arrays(spec, progress)
        check_settings = train_settings(
            overrides={"seed": settings.seed, "threads": settings.threads}
        )
        unlike_log = types_unlike_log(spec, line, check_settings)
        effort = min(1, settings.effort)
        rule = tune_rules(line, effort, settings.threads, progress, unlike_log).best

        progress.begin("Finding the bottleneck")
        study = Study(spec, line, rule, settings.effort, settings.seed, settings.threads)
        losses = study.measure_losses(progress)
        crew_hours = crew_loads(spec, study.job_rates())
        standard = list(remedies_of(spec, busiest_trade(crew_hours)))
        for remedy in study.promising_remedies(standard, losses):
            kind = cast(Kind, remedy.kind)
            cost = cost_of(settings.once.get(kind), settings.a_year.get(kind), remedy.units)
            remedies.append((remedy, cost))
        tried = study.try_remedies(remedies, settings.years, progress)

        folder.clear()
        stations = [station.name for station in spec.stations]
        bottlenecks = study.bottlenecks
        results = Improvement(
            line=spec.name,
            currency=spec.currency,
            rule=study.base.rule.name,
            profit_a_year=study.profit(),
            bottleneck=stations[bottlenecks.active.argmax()],
            bottleneck_shares=dict(zip(stations, bottlenecks.shares.tolist(), strict=True)),
            bottleneck_shifts=bottlenecks.shifts,
            stretch_hours=bottlenecks.stretch / study.one_hour,
            crew_hours=crew_hours,
            losses=losses,
            remedies=list(_save_remedies(tried, settings.years, folder)),
            notes=study.notes,
            unlike_log=[member.type_name for member in types_of(spec) if member.type in unlike_log],
        )
        folder.write_line(spec)
        write_improve_page(folder / "improve.html", results, settings.years)
        folder.write_results(results)
    return results


def _save_remedies(
    tried: Sequence[TriedRemedy], years: float, folder: RunFolder
) -> Iterator[ScoredRemedy]:
    """Save each remedy's line in a file, and yield the remedy's entry for results.json.

    A file's name is the remedy's rank, and then words that are safe on any file system.
    """
    for rank, trial in enumerate(tried, 1):
        remedy = trial.remedy
        words = re.findall("[a-z0-9]+", f"{remedy.kind} {remedy.place}".lower())
        path = folder.path.resolve() / "remedies" / f"{rank:02}_{'_'.join(words)[:40]}.yaml"
        path.parent.mkdir(exist_ok=True)
        save_line(remedy.line, path)
        scored = ScoredRemedy(
            kind=remedy.kind,
            place=remedy.place,
            text=remedy.text,
            money_a_year=trial.gain,
            confirmed=trial.confirmed,
            file=str(path),
        )
        if trial.cost:
            scored["net_a_year"] = trial.cost.net(trial.gain, years)
            scored["payback_years"] = trial.cost.payback(trial.gain)
        yield scored
