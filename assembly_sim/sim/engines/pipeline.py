"""numba's pipeline, less habits that slow an event loop or its compiling.

Named tuples are passed by reference. A computed index never counts from the end of an array, so
none is tested for that; constant indexes and slices are left as they are. No loop is vectorised or
unrolled, since most of ours run once or twice. And a function that is only called gets no machine
code of its own.
"""

from types import SimpleNamespace
from typing import Any

from llvmlite import binding
from numba import types
from numba.core import ir, typed_passes, untyped_passes
from numba.core.codegen import JITCodeLibrary
from numba.core.compiler import CompilerBase
from numba.core.compiler_machinery import FunctionPass, PassManager, register_pass
from numba.core.ir_utils import build_definitions, get_definition, guard
from numba.core.lowering import Lower

from assembly_sim.sim.engines.references import Reference, refer

# Called seldom or from many places: inlining these costs compile time and gains nothing.
OUT_OF_LINE = {
    "variate",
    "resume_part",
    "start_setup",
    "start_rework",
    "end_rework",
    "are_feeders_ready",
    "take_from_feeders",
    "start_open_clock",
    "move_task",
    "follow_variants",
    "begin_step",
    "draw_remaining",
    "sample_part",
    "next_segment",
    "share_crews",
    "highest_ranked_job",
    "tally_prices",
    "price_of",
    "take_survey",
    "binding_job",
    "await_sudden_failure",
    "mend_belief",
    "age_belief",
    "weigh_reading",
    "take_reading",
    "update_waiting_failures",
    "take_deliveries",
    "next_inspection",
    "job_price",
    "failure_chance",
}


@register_pass(mutates_CFG=False, analysis_only=False)
class _ReferToTuples(FunctionPass):
    """Wraps `refer` round each call that makes a named tuple."""

    _name = "assembly_sim_refer_to_tuples"

    def __init__(self) -> None:
        super().__init__()

    def run_pass(self, state: Any) -> bool:
        code = state.func_ir
        code._definitions = build_definitions(code.blocks)
        for block in code.blocks.values():
            block.body = [new for old in block.body for new in _referring(old, block.scope, code)]
        code._definitions = build_definitions(code.blocks)
        return True


def _referring(statement: Any, scope: Any, code: Any) -> list[Any]:
    if not isinstance(statement, ir.Assign) or getattr(statement.value, "op", "") != "call":
        return [statement]
    called = guard(get_definition, code, statement.value.func)
    if not isinstance(called, ir.Global) or not hasattr(called.value, "_fields"):
        return [statement]
    at = statement.loc
    function, made = scope.redefine("$refer", at), scope.redefine("$made", at)
    return [
        ir.Assign(statement.value, made, at),
        ir.Assign(ir.Global("refer", refer, at), function, at),
        ir.Assign(ir.Expr.call(function, [made], (), at), statement.target, at),
    ]


class _Lower(Lower):
    def setup_function(self, description: Any) -> None:
        """Tells LLVM what to inline, and that nothing changes a tuple that is passed by address."""
        super().setup_function(description)
        if description.qualname not in OUT_OF_LINE:
            self.function.attributes.add("alwaysinline")
        references = [kind for kind in description.argtypes if isinstance(kind, Reference)]
        addresses = [self.context.get_value_type(kind) for kind in references]
        for argument in self.function.args[2:]:  # the first two take the result and any error
            if argument.type in addresses:
                marks = argument.attributes
                marks._known = {**marks._known, "readonly": False}  # which llvmlite does not list
                marks.add("noalias")
                marks.add("readonly")
                marks.dereferenceable = self.context.get_abi_sizeof(argument.type.pointee)
                marks.align = 8

    def lower_getitem(self, result: Any, expr: Any, array: Any, index: Any, signature: Any) -> Any:
        return super().lower_getitem(result, expr, array, index, _unsigned(signature))

    def lower_setitem(self, array: Any, index: Any, value: Any, signature: Any) -> Any:
        return super().lower_setitem(array, index, value, _unsigned(signature))


def _unsigned(signature: Any) -> Any:
    array, index, *value = signature.args
    whole = isinstance(array, types.Array) and isinstance(index, types.Integer)
    return signature.replace(args=(array, types.uintp, *value)) if whole else signature


@register_pass(mutates_CFG=True, analysis_only=False)
class _Lowering(typed_passes.BaseNativeLowering):
    _name: Any = "assembly_sim_lowering"
    lowering_class = _Lower


class _Linked(JITCodeLibrary):
    """Of a function that only compiled code calls. Its kernel links it, and makes its code."""

    codegen = SimpleNamespace(set_env=lambda *_: None)

    def _optimize_functions(self, module: Any) -> None:
        module.data_layout = self._codegen._data_layout

    def finalize(self) -> None:
        self._finalized = True


class _Kernel(JITCodeLibrary):
    _optimize_functions = _Linked._optimize_functions

    def finalize(self) -> None:
        """Links each function that is called once, and optimises them all together."""
        module = self._final_module
        own = {function.name for function in module.functions if not function.is_declaration}
        for library in _needed_by(self, {}):
            module.link_in(library._final_module, preserve=True)
        for function in module.functions:
            if not function.is_declaration and function.name not in own:
                function.linkage = "internal"
        options = binding.create_pipeline_tuning_options(speed_level=3)
        options.loop_unrolling = options.loop_vectorization = options.loop_interleaving = False
        builder = binding.create_pass_builder(self._codegen._tm, options)
        builder.getModulePassManager().run(module, builder)
        self._finalize_final_module()


def _needed_by(library: Any, found: dict[Any, None]) -> dict[Any, None]:
    for other in library._linking_libraries:
        if other not in found:
            found[other] = None
            if isinstance(other, _Linked):
                _needed_by(other, found)
    return found


PASSES = (
    untyped_passes.TranslateByteCode,
    untyped_passes.FixupArgs,
    untyped_passes.IRProcessing,
    untyped_passes.GenericRewrites,
    _ReferToTuples,
    untyped_passes.ReconstructSSA,
    typed_passes.NopythonTypeInference,
    typed_passes.PreLowerStripPhis,
    typed_passes.InlineOverloads,
    typed_passes.AnnotateTypes,
    _Lowering,
    typed_passes.NoPythonBackend,
)


class Pipeline(CompilerBase):
    def define_pipelines(self) -> list[Any]:
        kind = _Linked if self.state.flags.no_cpython_wrapper else _Kernel
        self.state.library = kind(self.state.targetctx.codegen(), "assembly_sim")
        self.state.library.enable_object_caching()
        passes = PassManager("assembly_sim")
        for one in PASSES:
            passes.add_pass(one)
        passes.finalize()
        return [passes]
