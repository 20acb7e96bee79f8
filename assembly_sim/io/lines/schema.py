"""The JSON Schema of a line file, for editors. `assembly-sim schema` prints it.

It is the spec's own schema, widened by what a file may abbreviate or leave to `station_defaults`.
"""

import json
from typing import Any

from assembly_sim.io.tasks.columns import TaskTitles
from assembly_sim.model import limits
from assembly_sim.model.practice import PRACTISED
from assembly_sim.model.spec import Line

_NAME = {"type": ["string", "number"]}
_TIME = {"type": ["number", "string"], "minimum": 0, "pattern": "^[0-9.]"}


def schema_text() -> str:
    """The schema as JSON."""
    schema = _for_editors(Line.model_json_schema())
    parts, keys = schema["$defs"], schema["properties"]
    jobs = "Job", "Service", "Repair", "Inspection", "Infant"
    for name in ("Station", "Wear", *jobs, "Sensor", "Distribution"):
        del parts[name]["required"]
    parts["Distribution"] = _either(_TIME, parts["Distribution"])
    parts["Stop"]["properties"]["mtbf"].pop("default")
    parts["Window"] = _either({"type": "string"}, parts["Window"])
    listing = {"PracticeEntry": tuple(PRACTISED), "Calendar": ("shifts", "breaks", "windows")}
    listing |= {"Station": ("asset",), "Component": ("asset",)}
    for name, listed_keys in listing.items():
        entries = parts[name]["properties"]
        entries |= {key: _either(entries[key], _NAME) for key in listed_keys}
    station, task = parts["Station"]["properties"], parts["Task"]["properties"]
    station["time"]["anyOf"].append({"$ref": "#/$defs/Distribution"})
    task["after"] = _either(task["after"], _NAME, {"type": "null"})
    count = {"type": "integer", "minimum": 1, "maximum": limits.STATIONS}
    listed = keys["stations"] | {"items": _either({"$ref": "#/$defs/Station"}, _NAME)}
    keys["stations"] = _either(listed, count)
    keys["station_defaults"] = {"$ref": "#/$defs/Station"}
    keys["tasks"] = _either(keys["tasks"], {"type": "string", "description": "A task file."})
    keys["links"] = {"type": "string", "description": "A file with the tasks' precedence."}
    keys["columns"] = {"type": "object", "propertyNames": {"enum": list(TaskTitles.model_fields)}}
    head = {"$schema": "http://json-schema.org/draft-07/schema#", "title": "assembly-sim line"}
    return json.dumps(head | schema, indent=2) + "\n"


def _either(*options: Any) -> dict[str, Any]:
    return {"anyOf": list(options)}


def _for_editors(node: Any) -> Any:
    """Drops titles, lets a name be a number and a time have a unit, and keeps to draft 7."""
    if isinstance(node, list):
        return [_for_editors(item) for item in node]
    if not isinstance(node, dict):
        return node
    if node.get("maxLength") == limits.NAME_LENGTH:
        return _NAME
    if node.get("format") == "duration":
        return {key: value for key, value in node.items() if key not in ("title", "format")} | _TIME
    renamed = {"prefixItems": "items", "oneOf": "anyOf"}
    return {renamed.get(k, k): _for_editors(value) for k, value in node.items() if k != "title"}
