"""Pass named tuples between compiled functions by their address.

numba passes a tuple as all the numbers in it, which for a line and its state is some 290 in every
call. Writing and then removing those would take most of the time to compile. A reference lives as
long as the compiled function that made it, and its fields read as the tuple's do.
"""

from functools import cache
from typing import Any

from numba import types
from numba.core import cgutils
from numba.core.typing.templates import AttributeTemplate, infer_getattr
from numba.extending import intrinsic, lower_getattr_generic, models, register_model


class Reference(types.Type):
    """A Reference is the numba type of a named tuple's address."""

    def __init__(self, target: Any) -> None:
        self.target = target
        super().__init__(f"Reference({target.instance_class.__name__} {target._code})")

    def field(self, name: str) -> tuple[int, Any]:
        """Return the index and the numba type of the tuple's field with this name."""
        index = self.target.fields.index(name)
        return index, self.target[index]


@register_model(Reference)
class _ReferenceModel(models.PrimitiveModel):
    """This data model tells numba to hold a `Reference` as a pointer to its tuple."""

    def __init__(self, manager: Any, numba_type: Reference) -> None:
        pointer_type = manager[numba_type.target].get_value_type().as_pointer()
        super().__init__(manager, numba_type, pointer_type)

    def get_return_type(self) -> Any:
        """Return the tuple's type: a function returns it whole, since its own frame is lost."""
        return self.be_type.pointee

    def as_return(self, builder: Any, address: Any) -> Any:
        """Load the tuple from its address, for a function to return."""
        return builder.load(address)

    def from_return(self, builder: Any, value: Any) -> Any:
        """Store a returned tuple in the caller's frame, and return its address."""
        return cgutils.alloca_once_value(builder, value)


@infer_getattr
class _FieldTypes(AttributeTemplate):
    """This template tells numba the type of each field of a `Reference`."""

    key = Reference

    def generic_resolve(self, numba_type: Reference, name: str) -> Any:  # type: ignore[override]
        """Return a field's type, with a `Reference` for a named tuple, or None if it is unknown."""
        if name not in numba_type.target.fields:
            return None
        _, field = numba_type.field(name)
        return Reference(field) if isinstance(field, types.BaseNamedTuple) else field


@lower_getattr_generic(Reference)
def _read_field(context: Any, builder: Any, numba_type: Reference, address: Any, name: str) -> Any:
    """Emit code that loads a field of a `Reference`, or the field's address for a named tuple."""
    index, field = numba_type.field(name)
    field_address = cgutils.gep_inbounds(builder, address, 0, index)
    return field_address if isinstance(field, types.BaseNamedTuple) else builder.load(field_address)


def _refer(_: Any, numba_type: Any) -> Any:
    """Return the signature and the code generator of the intrinsic `refer`.

    `refer` turns a named tuple into a reference, and in a plain tuple does so to those within.
    """

    def build(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return _emit_references(context, builder, numba_type, values[0])

    return _type_with_references(numba_type)(numba_type), build


refer: Any = intrinsic(_refer)


@cache
def _type_with_references(numba_type: Any) -> Any:
    """Return a numba type with a `Reference` for a named tuple, also inside plain tuples."""
    if isinstance(numba_type, types.BaseNamedTuple):
        return Reference(numba_type)
    if isinstance(numba_type, types.Tuple | types.UniTuple):
        return types.Tuple([_type_with_references(item) for item in numba_type.types])
    return numba_type


def _emit_references(context: Any, builder: Any, numba_type: Any, value: Any) -> Any:
    """Emit code that replaces a named tuple by its address, also inside plain tuples."""
    if isinstance(numba_type, types.BaseNamedTuple):
        return cgutils.alloca_once_value(builder, value)
    if isinstance(numba_type, types.Tuple | types.UniTuple):
        items = zip(
            numba_type.types, cgutils.unpack_tuple(builder, value, len(numba_type)), strict=True
        )
        references = [_emit_references(context, builder, *item) for item in items]
        return context.make_tuple(builder, _type_with_references(numba_type), references)
    return value
