"""Estimates as YAML to paste into a line file."""

from typing import Any

from assembly_sim.files.yaml_file import inline_yaml
from assembly_sim.fitting.estimates import Findings, JobTimes, StationFit


def snippet(findings: Findings) -> str:
    """A `stations` list or, if no station has a fit of its own, the keys for any station."""
    records = findings.records
    unit = inline_yaml(records.time_unit) if records.time_unit else "the table's unit"
    lines = [f"# Times are in {unit}, which must be the line file's time_unit."]
    if not any(fit.life for fit in findings.stations.values()):
        lines.append("# Paste these keys under a station, or under station_defaults.")
        return "\n".join(lines + _keys(findings.overall, records.clock, "")) + "\n"
    lines += ["# Paste this in place of the line file's `stations`, in flow order.", "stations:"]
    for name, fit in findings.stations.items():
        remark = "" if fit.life else "  # no fit of its own: station_defaults gives its wear"
        lines += [f"  - name: {inline_yaml(name)}{remark}", *_keys(fit, records.clock, "    ")]
    return "\n".join(lines) + "\n"


def _keys(fit: StationFit, clock: str, indent: str) -> list[str]:
    keys: dict[str, Any] = {}
    if fit.life:
        shape, scale = _rounded(fit.life.shape.value), _rounded(fit.life.scale.value)
        keys["wear"] = {"model": "weibull", "shape": shape, "scale": scale, "clock": clock}
    for key, times in (("preventive", fit.service), ("corrective", fit.repair)):
        if times:
            keys[key] = {"time": _job_time(times)}
    return [f"{indent}{key}: {inline_yaml(value)}" for key, value in keys.items()]


def _job_time(times: JobTimes) -> object:
    if cv := round(times.cv, 2):
        return {"dist": "lognormal", "mean": _rounded(times.mean), "cv": cv}
    return _rounded(times.mean)


def _rounded(value: float) -> float:
    return float(f"{value:.4g}")
