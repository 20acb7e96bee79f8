"""Replace some parameters in a user's line file, keeping its comments, order and other keys.

The file is edited as a tree of ruamel.yaml's nodes. A node in flow style is written in brackets on
one line, and one in block style has a line for each entry.
"""

import io
import os
import re
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from ruamel.yaml import YAML, ScalarNode
from ruamel.yaml.comments import CommentedBase, CommentedMap, CommentedSeq
from ruamel.yaml.error import CommentMark, YAMLError
from ruamel.yaml.resolver import VersionedResolver
from ruamel.yaml.scalarstring import DoubleQuotedScalarString
from ruamel.yaml.tokens import CommentToken

from assembly_sim.io.lines.line_file import task_path
from assembly_sim.io.yaml_file import comments_in, inline_yaml, tidy_text, without_tabs
from assembly_sim.model.spec import Line
from assembly_sim.model.station_spec import COMPONENT_KEYS
from assembly_sim.support.errors import InputError

Patch = dict[str, Any]
"""Keys to merge into a station. None removes a key. `components` has a patch for each name."""


class _AsTyped(VersionedResolver):
    """This resolver leaves every scalar the text that was typed, as `read_yaml` does."""

    def resolve(self, kind: Any, value: Any, implicit: Any) -> Any:
        if kind is ScalarNode and value:
            return self.DEFAULT_SCALAR_TAG
        return super().resolve(kind, value, implicit)


class LineText:
    """A LineText is an editable copy of the file at `path`, which holds `line`.

    Aliases among its stations are written out, so that a change to one station touches no other.
    """

    def __init__(self, path: Path, line: Line) -> None:
        """Read the file and list its stations one by one. Raise InputError if that fails."""
        self.path = path
        self.line = line
        self.yaml = YAML()
        self.yaml.Resolver = _AsTyped
        self.yaml.preserve_quotes = True
        self.yaml.width = 10_000
        text = without_tabs(tidy_text(path).replace("\r\n", "\n"))
        self.comments = comments_in(text)
        is_flush = re.search(r"(?m)^- ", text)
        self.yaml.indent(mapping=2, sequence=2 if is_flush else 4, offset=0 if is_flush else 2)
        try:
            self.root = next(document for document in self.yaml.load_all(text) if document)
        except YAMLError as error:
            cause = " ".join(str(error).split())[:200]
            raise InputError(f"{path}: cannot be rewritten ({cause}). Simplify its YAML") from None
        if self.root.fa.flow_style():
            self.root = _laid_out(_flow_copy(self.root))
        self._list_stations()

    def patch(self, stations: Mapping[str, Patch]) -> None:
        """Merge each patch into the station of that name."""
        for s, spec in enumerate(self.line.stations):
            if not (patch := dict(stations.get(spec.name, {}))):
                continue
            with _in_block(self.root["stations"], s) as station:
                by_component = patch.pop("components", {})
                _merge(station, patch)
                components = self._components(station) if by_component else []
                for c, component in enumerate(components):
                    with _in_block(station["components"], c):
                        _merge(component, by_component.get(component["name"].strip(), {}))

    def divide_into_components(self, s: int, names: list[str]) -> None:
        """Give station s components of these names, each with the wear and jobs that it had."""
        keys = self.line.stations[s].model_dump(include=set(COMPONENT_KEYS), exclude_defaults=True)
        with _in_block(self.root["stations"], s) as station:
            _merge(station, dict.fromkeys(COMPONENT_KEYS))
            station["components"] = CommentedSeq(
                _flow_node({"name": name, **keys}) for name in names
            )

    def text(self, folder: Path) -> str:
        """Return the edited text for a file in `folder`, with task paths that work from there.

        The line's name is added if the file has none. Comments that lost their place go at the end.
        """
        root = self.root.copy()
        for key in ("tasks", "links"):
            if isinstance(root.get(key), str) and root[key] not in ("null", "~"):
                path = task_path(root[key], self.path.parent)
                root[key] = _quoted_if_needed(_relative_path(folder, path))
        if "name" not in root:  # it came from the file's name, which the copy may not share
            root.insert(1 if "version" in root else 0, "name", _quoted_if_needed(self.line.name))
        stream = io.StringIO()
        self.yaml.dump(root, stream)
        text = stream.getvalue()
        lost = self.comments - comments_in(text)  # such as those within brackets
        return text + "".join(f"{comment}\n" for comment in lost.elements())

    def _list_stations(self) -> None:
        """Write the stations as a list in which each is a mapping that shares no node."""
        root = self.root
        seen: set[int] = set()
        for key in [key for key in root if key != "stations"]:
            _collect_ids(root[key], seen)
        if not isinstance(root.get("stations"), list):
            root["stations"] = CommentedSeq(station.name for station in self.line.stations)
        stations = root["stations"] = _unshared(root["stations"], seen)
        stations.fa.set_block_style()
        for s, station in enumerate(stations):
            if not isinstance(station, Mapping):
                stations[s] = _flow_node({"name": self.line.stations[s].name})

    def _components(self, station: CommentedMap) -> list[CommentedMap]:
        """Return a station's components, after listing them under it if they were abbreviated."""
        if not isinstance(station.get("components"), list | Mapping):
            defaults = _unshared(_flow_copy(self.root["station_defaults"]), set())
            station["components"] = defaults["components"]
        if isinstance(station["components"], Mapping):
            station["components"] = CommentedSeq([station["components"]])
        station["components"].fa.set_block_style()
        return list(station["components"])


def _merge(node: CommentedMap, patch: Mapping[str, Any]) -> None:
    """Merge a patch into a node. None removes a key; lists of equal length merge entry by entry."""
    for key, new in patch.items():
        old = node.get(key)
        if new is None:
            if key in node:
                node.pop(key)
        elif isinstance(new, Mapping) and isinstance(old, Mapping):
            _merge(node[key], new)
        elif isinstance(new, list) and isinstance(old, list) and len(new) == len(old):
            for index, entry in enumerate(new):
                if isinstance(entry, Mapping) and isinstance(old[index], Mapping):
                    _merge(old[index], entry)
                else:
                    old[index] = _flow_node(entry)
        else:
            node[key] = _quoted_if_needed(new) if key == "name" else _flow_node(new)


def _flow_node(value: Any) -> Any:
    """Return plain data as a node that is written on one line, without the keys that are None."""
    if isinstance(value, Mapping):
        node: Any = CommentedMap(
            (key, _quoted_if_needed(item) if key in ("name", "spare") else _flow_node(item))
            for key, item in value.items()
            if item is not None
        )
    elif isinstance(value, list | tuple):
        node = CommentedSeq(map(_flow_node, value))
    else:
        return f"{value:.12g}" if isinstance(value, float) else str(value)
    node.fa.set_flow_style()
    return node


def _quoted_if_needed(text: str) -> str:
    """Return the text, marked for quotes if YAML would read it as something else without them."""
    return text if inline_yaml(text) == text else DoubleQuotedScalarString(text)


@contextmanager
def _in_block(entries: CommentedSeq, index: int) -> Iterator[CommentedMap]:
    """Yield a list's entry in block style, to add keys to. The comments below it stay below it."""
    entry = entries[index]
    beside, _, below = _take_comment(*_last_place(entries, index)).partition("\n")
    if entry.fa.flow_style():
        entry.fa.set_block_style()
        _put_comment(entry, next(iter(entry), "name"), beside, "")
    else:
        _put_comment(*_last_place(entries, index), beside, "")
    yield entry
    last = _last_place(entries, index)
    _put_comment(*last, _take_comment(*last).rstrip("\n"), below)


def _last_place(parent: Any, key: Any) -> tuple[Any, Any]:
    """Return the container and the key of the value on the last line of `parent[key]`."""
    node = parent[key]
    if not (isinstance(node, CommentedBase) and node) or node.fa.flow_style():
        return parent, key
    return _last_place(node, list(node)[-1] if isinstance(node, Mapping) else len(parent[key]) - 1)


def _comment_slot(parent: Any) -> int:
    """Return where ruamel.yaml keeps the comment after a value, among its four for an entry."""
    return 2 if isinstance(parent, Mapping) else 0


def _take_comment(parent: Any, key: Any) -> str:
    """Remove and return the comments between `parent[key]` and the next value."""
    # The parent may hold them, or the value, or both.
    places = [(parent.ca.items.get(key), _comment_slot(parent))]
    if isinstance(parent[key], CommentedBase):
        places.append((parent[key].ca.comment, 0))
    text = ""
    for notes, slot in places:
        if notes and notes[slot]:
            text = notes[slot].value
            notes[slot] = None
    return text


def _put_comment(parent: Any, key: Any, beside: str, below: str) -> None:
    """Attach comments to `parent[key]`: `beside` on its line, and `below` on the next ones."""
    if beside or below:
        same_line = f" {beside.strip()}" if beside else ""
        note = CommentToken(f"{same_line}\n{below}", CommentMark(0))
        parent.ca.items.setdefault(key, [None] * 4)[_comment_slot(parent)] = note


def _laid_out(node: Any, depth: int = 0) -> Any:
    """Lay JSON out as YAML: the root, its mappings and its lists of mappings take block style."""
    if isinstance(node, str):
        return str(node) if inline_yaml(str(node)) == node else node
    if isinstance(node, list):
        node = CommentedSeq(_laid_out(item, depth + 1) for item in node)
        is_block = depth == 1 and any(isinstance(item, Mapping) for item in node)
    elif isinstance(node, Mapping):
        node = CommentedMap((_laid_out(k), _laid_out(v, depth + 1)) for k, v in node.items())
        is_block = depth <= 1
    else:
        return node
    if is_block:
        node.fa.set_block_style()
    else:
        node.fa.set_flow_style()
    return node


def _flow_copy(node: Any) -> Any:
    """Return a copy of a node that is written on one line, with no anchors and no comments."""
    if isinstance(node, Mapping):
        copy: Any = CommentedMap((key, _flow_copy(item)) for key, item in node.items())
    elif isinstance(node, list):
        copy = CommentedSeq(map(_flow_copy, node))
    else:
        anchor = getattr(node, "anchor", None)
        return str(node) if getattr(anchor, "value", None) else node
    copy.fa.set_flow_style()
    return copy


def _collect_ids(node: Any, seen: set[int]) -> None:
    """Add the id of every list and mapping in the node to `seen`."""
    if isinstance(node, Mapping | list) and id(node) not in seen:
        seen.add(id(node))
        for child in node.values() if isinstance(node, Mapping) else node:
            _collect_ids(child, seen)


def _unshared(node: Any, seen: set[int]) -> Any:
    """Return the node with a copy in the place of each alias, and of what `<<` merges.

    An alias is a node whose id is in `seen`, to which the ids of this node's parts are added. The
    node itself is changed in place, unless it is an alias.
    """
    if not isinstance(node, Mapping | list):
        return node
    result: Any = _flow_copy(node) if id(node) in seen else node
    seen.add(id(result))
    is_mapping = isinstance(result, Mapping)
    while is_mapping and "<<" in result:
        merged = result.pop("<<")
        for source in merged if isinstance(merged, list) else [merged]:
            result.update(
                {key: _flow_copy(item) for key, item in source.items() if key not in result}
            )
    for key in list(result) if is_mapping else range(len(result)):
        child = _unshared(result[key], seen)
        if child is not result[key]:
            result.ca.items.pop(key, None)  # the anchor's comment
            result[key] = child
    return result


def _relative_path(folder: Path, path: Path) -> str:
    """Return the path as seen from `folder`, or as an absolute one if there is no way between."""
    with suppress(ValueError):  # on another drive
        return Path(os.path.relpath(path.resolve(), folder.resolve())).as_posix()
    return path.resolve().as_posix()
