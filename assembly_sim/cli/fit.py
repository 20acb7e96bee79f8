"""The fit command: from a plant's records to wear and job times for a line file."""

from pathlib import Path
from typing import Any

from pydantic import field_validator

from assembly_sim.cli.terminal import watching
from assembly_sim.errors import InputError
from assembly_sim.files.logs.columns import Titles
from assembly_sim.files.logs.lives import Kind, read_records
from assembly_sim.files.output import unused_path, write_text
from assembly_sim.fitting.estimates import Findings, StationFit, estimate
from assembly_sim.fitting.snippet import snippet
from assembly_sim.line.values import Name
from assembly_sim.reporting.console import print_table
from assembly_sim.reporting.fit_page import estimate_rows, write_fit_page
from assembly_sim.runs.folder import RunFolder
from assembly_sim.runs.results import Fitted, FittedFigures
from assembly_sim.screen import say
from assembly_sim.settings import Settings


class FitSettings(Settings):
    """The keys of conf/fit.yaml."""

    log: str | None
    kind: Kind | None
    time_unit: Name | None
    failure: tuple[Name, ...]
    columns: Titles

    @field_validator("failure", mode="before")
    @classmethod
    def _as_list(cls, value: Any) -> Any:
        if isinstance(value, str):  # it arrives as typed, so that any code stays text
            return value[1:-1].split(",") if value[:1] + value[-1:] == "[]" else [value]
        return () if value is None else value


def run_fit(settings: FitSettings, folder: RunFolder) -> None:
    """Fits the records, writes the files and prints the estimates."""
    if not settings.log:
        raise InputError("name a table of lifetimes or a maintenance log: log=FILE")
    path = Path(settings.log)
    with watching() as progress:
        progress.begin("Reading the records")
        records = read_records(
            path, settings.columns, settings.kind, settings.time_unit, settings.failure
        )
        findings = estimate(records, str(path), progress)
        progress.begin("Drawing the plots")
        write_fit_page(folder / "fit.html", path.name, findings)
    folder.write_results(_results(findings))
    pasted = unused_path(folder / "stations.yaml", snippet(findings))
    write_text(pasted, snippet(findings))
    say(" ".join(records.notes))
    print_table(estimate_rows(findings))
    for warning in findings.warnings:
        say(f"Warning: {warning}")
    say(f"\n{snippet(findings)}")
    say(f"This YAML: {pasted}\nProbability plots: {folder / 'fit.html'}")


def _results(findings: Findings) -> Fitted:
    return {
        **_figures(findings.overall),
        "kind": findings.records.kind,
        "time_unit": findings.records.time_unit,
        "stations": {name: _figures(fit) for name, fit in findings.stations.items()},
        "warnings": findings.warnings,
    }


def _figures(fit: StationFit) -> FittedFigures:
    life = fit.life
    return {
        "shape": life.shape.value if life else None,
        "scale": life.scale.value if life else None,
        "shape_interval": life.shape[1:] if life else None,
        "scale_interval": life.scale[1:] if life else None,
        "mean_life": life.mean_life if life else None,
        "lives": len(fit.lives),
        "failures": fit.failures,
        "repair": fit.repair._asdict() if fit.repair else None,
        "service": fit.service._asdict() if fit.service else None,
    }
