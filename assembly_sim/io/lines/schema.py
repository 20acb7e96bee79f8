"""Build the JSON Schema of a line file, for editors. `assembly-sim schema` prints it.

It is the spec's own schema, widened by what a file may abbreviate or leave to `station_defaults`.
"""

import json
from typing import Any

from assembly_sim.io.tasks.columns import TaskTitles
from assembly_sim.model import limits
from assembly_sim.model.practice import PRACTICE_JOB_KEYS
from assembly_sim.model.spec import Line

_NAME = {"type": ["string", "number"]}
_TIME = {"type": ["number", "string"], "minimum": 0, "pattern": "^[0-9.]"}


def schema_text() -> str:
    """Return the schema of a line file as JSON text."""
    schema = _for_editors(Line.model_json_schema())
    definitions = schema["$defs"]
    keys = schema["properties"]
    jobs = "Job", "Service", "Repair", "Inspection", "Infant"
    for name in ("Station", "Wear", *jobs, "Sensor", "Distribution"):
        del definitions[name]["required"]  # `station_defaults` may supply any of their keys
    definitions["Distribution"] = _any_of(_TIME, definitions["Distribution"])
    definitions["Stop"]["properties"]["mtbf"].pop("default")
    definitions["Window"] = _any_of({"type": "string"}, definitions["Window"])
    list_keys = {
        "PracticeEntry": tuple(PRACTICE_JOB_KEYS),
        "Calendar": ("shifts", "breaks", "windows"),
    }
    list_keys |= {"Station": ("asset",), "Component": ("asset",), "Routine": ("machine",)}
    for name, listed_keys in list_keys.items():  # a lone entry may stand for a list
        entries = definitions[name]["properties"]
        entries |= {key: _any_of(entries[key], _NAME) for key in listed_keys}
    definitions["Station"]["properties"]["time"]["anyOf"].append({"$ref": "#/$defs/Distribution"})
    task = definitions["Task"]["properties"]
    task["after"] = _any_of(task["after"], _NAME, {"type": "null"})
    count = {"type": "integer", "minimum": 1, "maximum": limits.STATIONS}
    listed = keys["stations"] | {"items": _any_of({"$ref": "#/$defs/Station"}, _NAME)}
    keys["stations"] = _any_of(listed, count)
    keys["station_defaults"] = {"$ref": "#/$defs/Station"}
    keys["tasks"] = _any_of(keys["tasks"], {"type": "string", "description": "A task file."})
    keys["links"] = {"type": "string", "description": "A file with the tasks' precedence."}
    keys["columns"] = {"type": "object", "propertyNames": {"enum": list(TaskTitles.model_fields)}}
    head = {"$schema": "http://json-schema.org/draft-07/schema#", "title": "assembly-sim line"}
    return json.dumps(head | schema, indent=2) + "\n"


def _any_of(*options: Any) -> dict[str, Any]:
    return {"anyOf": list(options)}


def _for_editors(node: Any) -> Any:
    """Return a schema in draft 7 without titles, where names may be numbers and times text."""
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
