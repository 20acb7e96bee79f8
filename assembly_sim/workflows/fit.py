"""From a plant's records to wear and job times for a line file."""

from datetime import MAXYEAR, datetime, time, timedelta
from functools import partial
from pathlib import Path
from typing import Annotated, NamedTuple

from pydantic import Field

from assembly_sim.calibration.estimates import Findings, StationFit, check_size, estimate
from assembly_sim.calibration.fitted_line import RecordOptions, fitted_line
from assembly_sim.calibration.lives.records import records_of
from assembly_sim.calibration.logs.readings import read_readings
from assembly_sim.calibration.start import start_line, stations_text
from assembly_sim.calibration.wear_levels import fit_wear
from assembly_sim.io.lines.line_file import load_line, path_of
from assembly_sim.io.output import unused_path, write_text
from assembly_sim.io.runs.folder import RunFolder
from assembly_sim.io.runs.results import Fitted, FittedParameters
from assembly_sim.io.tables.dates import read_date
from assembly_sim.io.tables.reading import without_garbage_collection
from assembly_sim.io.tables.table import abridged_list
from assembly_sim.model import limits
from assembly_sim.reports.pages.fit_page import estimate_rows, write_fit_page
from assembly_sim.reports.pages.wear_page import level_rows, wear_summary, write_wear_page
from assembly_sim.support.errors import InputError
from assembly_sim.support.progress_bar import showing_progress
from assembly_sim.workflows.answering import Asker, LogSettings, answered, history_of


class FitSettings(LogSettings):
    """FitSettings holds the keys of conf/fit.yaml."""

    line_file: str | None = None
    until: str | None = None
    readings: str | None = None
    limit: float | None = None
    levels: Annotated[int, Field(ge=1, le=limits.FINE_LEVELS)] | None = None

    @property
    def inputs(self) -> list[Path]:
        """The tables and the line file that the settings name."""
        return [*self.log, *self.planned, *map(Path, filter(None, (self.readings, self.line_file)))]


class Fit(NamedTuple):
    """A Fit holds what `fit` has to print, and the YAML files that it has to write."""

    notes: list[str]
    table: list[dict[str, str]]
    warnings: list[str]
    texts: dict[str, str]
    """The text of each YAML file, by its usual name."""


def fit(
    settings: FitSettings, folder: RunFolder, ask: Asker | None, progress: bool
) -> tuple[Fit, dict[str, Path]]:
    """Fit the records or readings and write the files. Return the fit and each YAML file's path.

    Raises InputError unless the settings name just one of `log` and `readings`.
    """
    if bool(settings.log) == bool(settings.readings):
        raise InputError(
            "name a table of lifetimes or a maintenance log, log=FILE, or else a table of "
            "condition readings, readings=FILE limit=X"
        )
    with folder.claimed("fit", settings.inputs):
        with without_garbage_collection():
            fitter = _fit_readings if settings.readings else _fit_lives
            result = fitter(settings, folder, ask, progress)
        paths = {name: unused_path(folder / name, text) for name, text in result.texts.items()}
        for name, text in result.texts.items():
            write_text(paths[name], text)
    return result, paths


def _fit_lives(
    settings: FitSettings, folder: RunFolder, ask: Asker | None, show_progress: bool
) -> Fit:
    """Fit a log or a table of lifetimes, and write history.csv, fit.html and results.json.

    Any new answers on how to read the table are saved in `folder` too.
    """
    path = path_of(settings.line_file) if settings.line_file else None
    line = load_line(path) if path else None
    until = _log_end(settings.until)
    history = history_of(settings, folder, ask, line, has_last_day=bool(until))
    source = abridged_list(settings.log)
    with showing_progress(show_progress) as progress:
        progress.begin("Weighing the patterns of failure")
        if path and line:
            asked = RecordOptions(until, whole_line=not settings.with_saved().assets)
            fitted = fitted_line(path, line, history, asked, folder.path)
        else:
            records = records_of(history, until)
            check_size(records, source)
            fitted = start_line(records)
        findings = estimate(fitted.records, fitted.models, source, progress, has_guesses=bool(line))
    stations_yaml = stations_text(fitted.stations)
    log_names = abridged_list([log.name for log in settings.log])
    write_fit_page(folder / "fit.html", log_names, history, findings, fitted.stations)
    folder.write_results(_results(findings))
    files = {"line.yaml": fitted.text, "stations.yaml": stations_yaml}
    return Fit(findings.records.notes, estimate_rows(findings), findings.warnings, files)


def _log_end(text: str | None) -> datetime | None:
    """Return the `until` setting as a date. A date with no hour counts to its end.

    Raises InputError if the text is no date.
    """
    if text is None:
        return None
    try:
        moment = read_date(text.strip())
    except ValueError as error:
        raise InputError(f"until: {error}") from None
    has_no_hour = moment.time() == time() and ":" not in text
    return moment + timedelta(days=1) if has_no_hour and moment.year < MAXYEAR else moment


def _fit_readings(
    settings: FitSettings, folder: RunFolder, ask: Asker | None, show_progress: bool
) -> Fit:
    """Fit wear to condition readings, and write fit.html and results.json.

    Any new answers on how to read the table are saved too. Raises InputError without a `limit`.
    """
    if settings.limit is None:
        raise InputError("readings: add the reading at which a unit has failed: limit=X")
    path = Path(settings.readings or "")
    readings, saved = answered(partial(read_readings, path), settings, folder, ask)
    with showing_progress(show_progress) as progress:
        wear = fit_wear(readings, settings.limit, settings.levels, str(path), progress)
    write_wear_page(folder / "fit.html", path.name, wear)
    folder.write_results(wear.results())
    notes = [*readings.notes, *saved, wear_summary(wear)]
    return Fit(notes, level_rows(wear), wear.warnings, {"wear.yaml": wear.snippet()})


def _results(findings: Findings) -> Fitted:
    """Return the content of results.json for a log or a table of lifetimes."""
    components = findings.components | {
        "/".join(owner): fit for owner, fit in findings.station_components.items()
    }
    return {
        **_fitted_parameters(findings.overall),
        "kind": findings.records.kind,
        "time_unit": findings.records.time_unit,
        "stations": {name: _fitted_parameters(fit) for name, fit in findings.stations.items()},
        "components": {name: _fitted_parameters(fit) for name, fit in components.items()},
        "stops": {name: stops._asdict() for name, stops in findings.records.stops.items()},
        "notes": findings.records.notes,
        "warnings": findings.warnings,
    }


def _fitted_parameters(fit: StationFit) -> FittedParameters:
    life = fit.life
    return {
        "shape": life.shape.value if life else None,
        "scale": life.scale.value if life else None,
        "shape_interval": life.shape[1:] if life else None,
        "scale_interval": life.scale[1:] if life else None,
        "mean_life": life.mean_life if life else None,
        "lives": fit.count,
        "failures": fit.failures,
        "repair": fit.repair._asdict() if fit.repair else None,
        "service": fit.service._asdict() if fit.service else None,
    }
