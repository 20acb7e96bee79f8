"""Named records that read the same in plain Python and in compiled code.

A record class lists its fields once. Compiled code gets them as NumPy structured arrays; plain
Python gets objects and lists, which it reads many times faster than NumPy scalars.
"""

from collections.abc import Iterable, Iterator, Mapping
from functools import cache
from types import SimpleNamespace
from typing import Annotated, Any, Protocol, TypeVar, get_args, get_origin, get_type_hints, overload

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]
Batch = Any
"""A tuple of `Rows`, such as a `State`, in which each is a NumPy array with one more axis in front,
for the replication."""
Item = TypeVar("Item")


class Rows(Protocol[Item]):
    """Rows are a NumPy array, or a list in plain Python. Only the array has columns and a shape."""

    @property
    def shape(self) -> tuple[int, ...]: ...

    def __len__(self) -> int: ...

    def __iter__(self) -> Iterator[Item]: ...

    @overload
    def __getitem__(self, row: int, /) -> Item: ...

    @overload
    def __getitem__(self, selection: str | slice | Array, /) -> Any: ...

    def __setitem__(self, row: int, item: Item, /) -> None: ...


@cache
def dtype_of(kind: Any) -> np.dtype:
    """Return the dtype of a record class or field. `Annotated[type, dtype]` states it outright."""
    if get_origin(kind) is Annotated:
        return np.dtype(get_args(kind)[1])
    if kind in (int, float, bool):
        return np.dtype({int: np.int64, float: np.float64, bool: np.bool_}[kind])
    fields = get_type_hints(kind, include_extras=True)
    return np.dtype([(name, dtype_of(field)) for name, field in fields.items()], align=True)


def blank(kind: Any, *shape: int) -> Any:
    """Return an array of this shape, filled with zeroed records of the class `kind`."""
    return np.zeros(shape, dtype_of(kind))


def to_plain(value: Any) -> Any:
    """Convert a NumPy array or record to lists, objects and Python numbers."""
    if value.dtype.names is None:
        return value.tolist()
    if value.ndim > 1:
        return [to_plain(row) for row in value]
    names = value.dtype.names
    fields = [to_plain(value[name]) for name in names]
    if not value.ndim:
        return SimpleNamespace(**dict(zip(names, fields, strict=True)))
    # Whole columns are converted at once, which is far quicker than a record at a time.
    records = zip(*fields, strict=True)
    return [SimpleNamespace(**dict(zip(names, record, strict=True))) for record in records]


def plain_row(batch: Batch, i: int) -> Any:
    """Return replication i of a batch as lists, objects and Python numbers."""
    return type(batch)(*(to_plain(array[i]) for array in batch))


def to_batch(rows: Iterable[Any], like: Batch) -> Batch:
    """Stack plain replications, as `plain_row` gives them, into a batch typed `like` another."""
    arrays = []
    for values, template in zip(zip(*rows, strict=True), like, strict=True):
        arrays.append(np.array(_as_tuples(list(values), template.dtype), template.dtype))
    return type(like)(*arrays)


def named_fields(arrays: Mapping[str, Array]) -> dict[str, Array]:
    """Return a view of each plain field of the arrays, under a dotted name."""
    fields: dict[str, Array] = {}
    for name, array in arrays.items():
        inner = {f"{name}.{field}": array[field] for field in array.dtype.names or ()}
        fields |= named_fields(inner) if inner else {name: array}
    return fields


def _as_tuples(value: Any, dtype: Any) -> Any:
    """Convert plain records to the nested tuples from which NumPy builds an array of `dtype`."""
    if dtype.names is None:
        return value
    if isinstance(value, list):
        return [_as_tuples(item, dtype) for item in value]
    return tuple(_as_tuples(getattr(value, name), dtype[name]) for name in dtype.names)


def set_fields(record: Any, **fields: Any) -> None:
    """Set the named fields of a NumPy record, or of every record in an array."""
    for name, value in fields.items():
        record[name] = value
