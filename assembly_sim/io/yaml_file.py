"""Read YAML as plain data with line numbers, and write plain data as YAML.

Every scalar but null stays the text that was typed, and the spec decides what is a number. So
`no`, `010` and `22:00` are safe as names, and `1e-3` is a number wherever one is expected.
"""

import re
import unicodedata
from collections import Counter
from dataclasses import dataclass, field
from itertools import pairwise
from pathlib import Path
from typing import Any

import yaml

from assembly_sim.io.text import read_text
from assembly_sim.model import limits
from assembly_sim.support.errors import InputError
from assembly_sim.support.settings import Location, Problem

_TAG = "tag:yaml.org,2002:"


@dataclass
class Document:
    """A Document holds data, the line on which each of its values starts, and any repeated keys."""

    source: str
    data: Any = None
    lines: dict[Location, int] = field(default_factory=dict)
    problems: list[Problem] = field(default_factory=list)


def tidy_text(path: Path) -> str:
    """Return a file's text with plain spaces and composed accents.

    Text copied from a web page has no-break spaces, and macOS may store accents apart.
    """
    return unicodedata.normalize("NFC", read_text(path)).replace("\N{NO-BREAK SPACE}", " ")


def read_yaml(path: Path) -> Document:
    """Read the one document in a file. Raise InputError for bad syntax or past a limit."""
    return yaml_in(tidy_text(path), path)


def yaml_in(text: str, path: Path) -> Document:
    """Parse the one document in `text`. Raise InputError, which names `path`, if that fails."""
    document = Document(str(path))
    try:
        _check_size(text, document.source)
        roots = [root for root in yaml.compose_all(text, yaml.CSafeLoader) if root.value != ""]
    except yaml.YAMLError as error:
        raise InputError(_syntax_message(error, text, path)) from None
    if len(roots) > 1:
        raise InputError(f"{path}: holds {len(roots)} documents, split by `---`. Keep one")
    document.data = _plain_data(roots[0], (), document) if roots else None
    return document


def comments_in(text: str) -> Counter[str]:
    """Count each comment in a valid YAML text, by looking at what lies between its tokens."""
    neighbours = pairwise(yaml.scan(text, yaml.CSafeLoader))
    gaps = (text[left.end_mark.index : right.start_mark.index] for left, right in neighbours)
    return Counter(comment.strip() for gap in gaps for comment in re.findall("#.*", gap))


def without_tabs(text: str) -> str:
    """Return a valid YAML text with a space for each tab that is not within a value.

    libyaml reads such tabs, and ruamel.yaml does not.
    """
    tokens = yaml.scan(text, yaml.CSafeLoader) if "\t" in text else ()
    pieces, end = [], 0
    for token in (token for token in tokens if isinstance(token, yaml.ScalarToken)):
        start = token.start_mark.index
        pieces.append(text[end:start].replace("\t", " "))
        end = token.end_mark.index
        value = text[start:end]
        if token.plain and "\t" in token.value:  # only in quotes can ruamel.yaml read that tab
            value = inline_yaml(token.value)
        pieces.append(value.replace("\t", " ") if "\t" not in token.value else value)
    return "".join(pieces) + text[end:].replace("\t", " ")


def yaml_text(data: object) -> str:
    """Return `data` as YAML, in the order given, with innermost lists and mappings on one line."""
    return _dump(data, default_flow_style=None, width=100)


def inline_yaml(data: object) -> str:
    """Return `data` as YAML on one line, quoted where any YAML reader needs it."""
    # Inside a list, a scalar is quoted as it must be in any context, and gets no end mark.
    return _dump([data], default_flow_style=True, width=2**30).strip()[1:-1]


def _dump(data: object, **layout: Any) -> str:
    """Return `data` as YAML with its keys in order. `layout` goes to `yaml.dump`."""
    return yaml.dump(data, Dumper=_Dumper, sort_keys=False, allow_unicode=True, **layout)


class _Dumper(yaml.SafeDumper):
    """This dumper writes text that is not printable in double quotes."""

    def represent_text(self, text: str) -> yaml.Node:
        """Return a text's node. Only double quotes keep every kind of line break, on one line."""
        style = None if text.isprintable() else '"'
        return self.represent_scalar("tag:yaml.org,2002:str", text, style)


_Dumper.add_representer(str, _Dumper.represent_text)


def _check_size(text: str, source: str) -> None:
    """Raise InputError if the document is too large or deep with its aliases expanded.

    Only the parser's events are read, so nothing has been built yet.
    """
    sizes: dict[str | None, int] = {}
    unfinished: list[tuple[str | None, int]] = []
    count = 0
    for event in yaml.parse(text, yaml.CSafeLoader):
        if isinstance(event, yaml.CollectionEndEvent):
            anchor, start = unfinished.pop()
            sizes[anchor] = count - start
        elif isinstance(event, yaml.CollectionStartEvent):
            unfinished.append((event.anchor, count))
            sizes[event.anchor] = limits.YAML_VALUES  # an alias within its own anchor is endless
        count += sizes.get(event.anchor, 1) if isinstance(event, yaml.AliasEvent) else 1
        if count > limits.YAML_VALUES or len(unfinished) > limits.YAML_DEPTH:
            raise _size_error(source)


def _size_error(source: str) -> InputError:
    return InputError(
        f"{source}: past the limit of {limits.YAML_VALUES:,} values or {limits.YAML_DEPTH} "
        "levels of nesting, counted with aliases expanded"
    )


def _plain_data(node: yaml.Node, location: Location, document: Document, depth: int = 0) -> Any:
    """Return a node as lists, dicts and text, and note the line of each value in `document`.

    Raise InputError if it is nested too deeply, or has a wrong key or merge.
    """
    if depth > limits.YAML_DEPTH:
        raise _size_error(document.source)
    document.lines.setdefault(location, node.start_mark.line + 1)
    if isinstance(node, yaml.MappingNode):
        return _plain_mapping(node, location, document, depth + 1)
    if isinstance(node, yaml.SequenceNode):
        items = enumerate(node.value)
        return [_plain_data(item, (*location, i), document, depth + 1) for i, item in items]
    return None if node.tag == _TAG + "null" else node.value


def _plain_mapping(
    node: yaml.Node, location: Location, document: Document, depth: int
) -> dict[str, Any]:
    """Return a mapping node as a dict with what `<<` merges, and note lines and repeated keys.

    Raise InputError for a key that is no name, or a merge of something that is no mapping.
    """
    data: dict[str, Any] = {}
    merged: list[yaml.Node] = []
    for key, value in node.value:
        line = key.start_mark.line + 1
        if not isinstance(key, yaml.ScalarNode):
            raise InputError(f"{document.source}, line {line}: a key must be a name. Quote it")
        if key.tag == _TAG + "merge":
            merged += value.value if isinstance(value, yaml.SequenceNode) else [value]
            continue
        name = key.value.strip()
        if name in data:
            text = f"given twice, first on line {document.lines[*location, name]}. Keep one"
            document.problems.append(Problem((*location, name), text))
        document.lines[*location, name] = line
        data[name] = _plain_data(value, (*location, name), document, depth)
    for parent in merged:
        inherited = _plain_data(parent, (*location, "<<"), document, depth)
        if not isinstance(inherited, dict):
            line = parent.start_mark.line + 1
            raise InputError(f"{document.source}, line {line}: `<<` must merge a mapping")
        data = inherited | data
    return data


def _syntax_message(error: yaml.YAMLError, text: str, path: Path) -> str:
    """Return the message for a YAML error, with its line and the likeliest remedy."""
    if not isinstance(error, yaml.MarkedYAMLError) or error.problem_mark is None:
        return f"{path}: not valid YAML: {str(error).splitlines()[0]}. Save it as plain text"
    line = error.problem_mark.line
    remedy = "Check the indentation and brackets, and quote text that has any of : , # { [ * &"
    if "\t" in "".join(text.splitlines()[line : line + 1]):
        remedy = "Use spaces, not tabs"
    if text.lstrip().startswith("```"):
        remedy = "Remove the ``` lines"
    start = error.context_mark
    context = f" {error.context} from line {start.line + 1}" if start and start.line < line else ""
    return f"{path}, line {line + 1}: not valid YAML: {error.problem}{context}. {remedy}"
