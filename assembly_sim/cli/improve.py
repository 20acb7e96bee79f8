"""The `improve` command."""

import re
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Annotated

from omegaconf import DictConfig
from pydantic import Field

from assembly_sim.balancing.plans import home_arrays, planned_arrays
from assembly_sim.cli.app import chosen_line, input_files, run_folder, validated, with_changes
from assembly_sim.cli.overrides import overridden_keys
from assembly_sim.evaluation.log_check import types_unlike_log
from assembly_sim.evaluation.remedies.catalogue import Kind, remedies_of
from assembly_sim.evaluation.remedies.costs import cost_of, own_remedies
from assembly_sim.evaluation.remedies.study import Study, Tried, check_has_money
from assembly_sim.evaluation.settings import Count
from assembly_sim.io.lines.line_file import save_line
from assembly_sim.io.runs.folder import RunFolder
from assembly_sim.io.runs.improvement import Improvement, ScoredRemedy
from assembly_sim.model.members import types_of
from assembly_sim.model.spec import Line
from assembly_sim.model.values import Amount, Positive
from assembly_sim.policies.rules.tuning import tune_rules
from assembly_sim.reports.pages.improve_page import summary, write_improve_page
from assembly_sim.support.errors import InputError
from assembly_sim.support.progress_bar import watching
from assembly_sim.support.screen import say
from assembly_sim.support.settings import Settings
from assembly_sim.training.settings import train_settings


class ImproveSettings(Settings):
    """`conf/improve.yaml` says what each key does."""

    run: str | None
    remedies: str | None
    once: dict[Kind, Amount | None]
    a_year: dict[Kind, Amount | None]
    years: Positive
    effort: float = Field(gt=0, le=100)
    seed: int = Field(ge=0, lt=2**63, strict=True)
    threads: Annotated[Count, Field(le=1024)]


def run_improve(cfg: DictConfig) -> None:
    settings, folder = validated(ImproveSettings, cfg), run_folder()
    spec, inputs = _line(cfg, settings.run)
    check_has_money(spec, home_arrays(spec), str(settings.run or cfg.line_file or spec.name))
    own = own_remedies(Path(settings.remedies), spec) if settings.remedies else []
    inputs += [Path(settings.remedies)] if settings.remedies else []
    with folder.claimed("improve", inputs), watching() as progress:
        line = planned_arrays(spec, progress)
        checking = train_settings(overrides={"seed": settings.seed, "threads": settings.threads})
        doubted = types_unlike_log(spec, line, checking)
        rule = tune_rules(line, min(1, settings.effort), settings.threads, progress, doubted).best
        progress.begin("Finding the bottleneck")
        study = Study(spec, line, rule, settings.effort, settings.seed, settings.threads)
        losses = study.losses(progress)
        costed = [
            (one, cost_of(settings.once.get(one.kind), settings.a_year.get(one.kind), one.units))  # type: ignore[call-overload]
            for one in study.promising(list(remedies_of(spec)), losses)
        ]
        tried = study.tried([*own, *costed], settings.years, progress)
        folder.clear()
        names, found = [station.name for station in spec.stations], study.bottlenecks
        results = Improvement(
            line=spec.name,
            rule=study.base.rule.name,
            profit_a_year=study.profit(),
            bottleneck=names[found.active.argmax()],
            bottleneck_shares=dict(zip(names, found.shares.tolist(), strict=True)),
            bottleneck_shifts=found.shifts,
            stretch_hours=found.stretch / study.hours,
            losses=losses,
            remedies=list(_written(tried, settings.years, folder)),
            notes=study.notes,
            unlike_log=[member.type_name for member in types_of(spec) if member.type in doubted],
        )
        folder.write_line(spec)
        write_improve_page(folder / "improve.html", results, settings.years)
        folder.write_results(results)
    say("\n".join([*summary(results), f"Page: {folder / 'improve.html'}", f"Files: {folder}"]))


def _line(cfg: DictConfig, run: str | None) -> tuple[Line, list[Path]]:
    """With the files that it comes from."""
    if run is None:
        return chosen_line(cfg), input_files(cfg)
    if any(key.startswith("line") for key in overridden_keys()):
        raise InputError("run= names a line already. Give either it, or line= or line_file=")
    source = RunFolder(run)
    if not source.line_file.is_file():
        raise InputError(f"{source}: holds no line. Give the folder of train, evaluate or fit")
    return with_changes(cfg, source.read_line()), [source.line_file]


def _written(tried: Sequence[Tried], years: float, folder: RunFolder) -> Iterator[ScoredRemedy]:
    """Each remedy's line goes into a file, under its rank and a name that is safe anywhere."""
    for rank, one in enumerate(tried, 1):
        remedy = one.remedy
        words = re.findall("[a-z0-9]+", f"{remedy.kind} {remedy.place}".lower())
        path = folder.path.resolve() / "remedies" / f"{rank:02}_{'_'.join(words)[:40]}.yaml"
        path.parent.mkdir(exist_ok=True)
        save_line(remedy.line, path)
        scored = ScoredRemedy(
            kind=remedy.kind,
            place=remedy.place,
            text=remedy.text,
            money_a_year=one.gain,
            confirmed=one.confirmed,
            file=str(path),
        )
        if one.cost:
            scored["net_a_year"] = one.cost.net(one.gain, years)
            scored["payback_years"] = one.cost.payback(one.gain)
        yield scored
