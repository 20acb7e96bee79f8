"""Estimates as YAML to paste into a line file."""

from collections.abc import Iterator
from typing import Any

from assembly_sim.files.text import natural_order
from assembly_sim.files.yaml_file import inline_yaml
from assembly_sim.fitting.estimates import Findings, JobTimes, StationFit


def snippet(findings: Findings) -> str:
    """A `stations` list or, if no station has a fit of its own, the keys for any station."""
    records = findings.records
    unit = inline_yaml(records.time_unit) if records.time_unit else "the table's unit"
    lines = [f"# Times are in {unit}, which must be the line file's time_unit."]
    stations = sorted({*findings.stations, *records.stops} - {""}, key=natural_order)
    has_own = (
        records.stops or findings.components or any(f.life for f in findings.stations.values())
    )
    if not (stations and has_own):
        lines.append("# Paste these keys under a station, or under station_defaults.")
        return "\n".join([*lines, *_station(findings, "")]) + "\n"
    lines += ["# Paste this in place of the line file's `stations`, in flow order.", "stations:"]
    for name in stations:
        keys = [f"    {line}" for line in _station(findings, name)]
        wears = any(line.lstrip().startswith("wear:") for line in keys)
        remark = "" if wears else "  # no fit of its own: station_defaults gives its wear"
        lines += [f"  - name: {inline_yaml(name)}{remark}", *keys]
    return "\n".join(lines) + "\n"


def _station(findings: Findings, name: str) -> Iterator[str]:
    """A component with too few failures there takes its fit over all stations."""
    clock, stops = findings.records.clock, findings.records.stops.get(name)
    if stops:
        stop = {"name": "stop", "mtbf": _rounded(stops.mtbf), "mttr": _rounded(stops.mttr or 0)}
        yield f"stops: {inline_yaml([stop])}" + "  # FILL IN mttr" * (not stops.mttr)
    if not findings.components:
        fit = findings.stations.get(name) if name else findings.overall
        yield from _keys(fit, clock) if fit else ()
        return
    parts = [part for part in findings.components if not name or (name, part) in findings.own]
    yield from ["components:"] * bool(parts)
    for part in parts:
        own, shared = findings.own.get((name, part)), findings.components[part]
        fit = own if own and own.life else shared
        remark = "  # too few failures to fit" if not fit.life else "  # from all stations"
        yield f"  - name: {inline_yaml(part)}" + remark * (
            not fit.life or (bool(name) and fit is shared)
        )
        yield from (f"    {line}" for line in _keys(fit, clock))


def _keys(fit: StationFit, clock: str) -> list[str]:
    keys: dict[str, Any] = {}
    if fit.life:
        shape, scale = _rounded(fit.life.shape.value), _rounded(fit.life.scale.value)
        keys["wear"] = {"model": "weibull", "shape": shape, "scale": scale, "clock": clock}
    for key, times in (("preventive", fit.service), ("corrective", fit.repair)):
        if times:
            keys[key] = {"time": _job_time(times)}
    return [f"{key}: {inline_yaml(value)}" for key, value in keys.items()]


def _job_time(times: JobTimes) -> object:
    if cv := round(times.cv, 2):
        return {"dist": "lognormal", "mean": _rounded(times.mean), "cv": cv}
    return _rounded(times.mean)


def _rounded(value: float) -> float:
    return float(f"{value:.4g}")
