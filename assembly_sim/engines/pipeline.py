"""numba's pipeline, less two habits that slow an event loop.

A computed index never counts from the end of an array, so none is tested for that; constant indexes
and slices are left as they are. And no loop is vectorised, since most of ours run once or twice.
"""

from typing import Any

from numba import types
from numba.core import ir
from numba.core.compiler import CompilerBase, DefaultPassBuilder
from numba.core.compiler_machinery import FunctionPass, register_pass
from numba.core.ir_utils import build_definitions
from numba.core.untyped_passes import LiteralUnroll
from numba.extending import intrinsic


@intrinsic
def _unsigned(_: Any, array: Any, index: Any) -> Any:
    whole = isinstance(array, types.Array) and isinstance(index, types.Integer)
    result = types.uintp if whole else index

    def cast(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        builder.function.attributes.add("noimplicitfloat")  # which keeps the vectoriser out
        return context.cast(builder, values[1], index, result)

    return result(array, index), cast


@register_pass(mutates_CFG=False, analysis_only=False)
class _CastIndexes(FunctionPass):
    _name = "assembly_sim_cast_indexes"

    def __init__(self) -> None:
        super().__init__()

    def run_pass(self, state: Any) -> bool:
        for block in state.func_ir.blocks.values():
            block.body = [new for old in block.body for new in _with_cast(old, block.scope)]
        state.func_ir._definitions = build_definitions(state.func_ir.blocks)
        return True


def _with_cast(statement: Any, scope: Any) -> list[Any]:
    if isinstance(statement, ir.SetItem):
        access, array = statement, statement.target
    elif isinstance(statement, ir.Assign) and getattr(statement.value, "op", "") == "getitem":
        access, array = statement.value, statement.value.value
    else:
        return [statement]
    at = statement.loc
    function, index = scope.redefine("$unsigned", at), scope.redefine("$index", at)
    call = ir.Expr.call(function, [array, access.index], (), at)
    access.index = index
    found = ir.Assign(ir.Global("_unsigned", _unsigned, at), function, at)
    return [found, ir.Assign(call, index, at), statement]


class Pipeline(CompilerBase):
    def define_pipelines(self) -> list[Any]:
        passes = DefaultPassBuilder.define_nopython_pipeline(self.state)
        passes.add_pass_after(_CastIndexes, LiteralUnroll)
        passes.finalize()
        return [passes]
