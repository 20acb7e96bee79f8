"""numba's compiler pipeline, without the steps that slow an event loop or its compiling.

Named tuples are passed by reference. A computed index never counts from the end of an array, so
none is tested for that; constant indexes and slices are left as they are. No loop is vectorised or
unrolled, since most of ours run once or twice. And a function that only compiled code calls gets no
machine code of its own.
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
    "may_switch",
    "network_passes",
    "start_as_answered",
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
    """This pass wraps `refer` round each call that makes a named tuple."""

    _name = "assembly_sim_refer_to_tuples"

    def __init__(self) -> None:
        super().__init__()

    def run_pass(self, state: Any) -> bool:
        """Make the function hold new named tuples by address, and return True for a change."""
        code = state.func_ir
        code._definitions = build_definitions(code.blocks)
        for block in code.blocks.values():
            body = []
            for statement in block.body:
                body += _with_refer(statement, block.scope, code)
            block.body = body
        code._definitions = build_definitions(code.blocks)
        return True


def _with_refer(statement: Any, scope: Any, code: Any) -> list[Any]:
    """Return a statement as a list. If it makes a named tuple, add ones that take its address."""
    if not isinstance(statement, ir.Assign) or getattr(statement.value, "op", "") != "call":
        return [statement]
    called = guard(get_definition, code, statement.value.func)
    if not isinstance(called, ir.Global) or not hasattr(called.value, "_fields"):
        return [statement]
    location = statement.loc
    refer_variable = scope.redefine("$refer", location)
    tuple_variable = scope.redefine("$made", location)
    call = ir.Expr.call(refer_variable, [tuple_variable], (), location)
    return [
        ir.Assign(statement.value, tuple_variable, location),
        ir.Assign(ir.Global("refer", refer, location), refer_variable, location),
        ir.Assign(call, statement.target, location),
    ]


class _FunctionLowerer(Lower):
    """This class lowers a function to LLVM with hints for inlining, and with unsigned indexes."""

    def setup_function(self, description: Any) -> None:
        """Tell LLVM what to inline, and that nothing changes a tuple that is passed by address."""
        super().setup_function(description)
        if description.qualname not in OUT_OF_LINE:
            self.function.attributes.add("alwaysinline")
        references = [kind for kind in description.argtypes if isinstance(kind, Reference)]
        addresses = [self.context.get_value_type(kind) for kind in references]
        for argument in self.function.args[2:]:  # the first two take the result and any error
            if argument.type in addresses:
                attributes = argument.attributes
                attributes._known = {
                    **attributes._known,
                    "readonly": False,
                }  # which llvmlite does not list
                attributes.add("noalias")
                attributes.add("readonly")
                attributes.dereferenceable = self.context.get_abi_sizeof(argument.type.pointee)
                attributes.align = 8

    def lower_getitem(self, result: Any, expr: Any, array: Any, index: Any, signature: Any) -> Any:
        """Emit `array[index]` with no test for a negative index."""
        return super().lower_getitem(result, expr, array, index, _with_unsigned_index(signature))

    def lower_setitem(self, array: Any, index: Any, value: Any, signature: Any) -> Any:
        """Emit `array[index] = value` with no test for a negative index."""
        return super().lower_setitem(array, index, value, _with_unsigned_index(signature))


def _with_unsigned_index(signature: Any) -> Any:
    """Return an indexing's signature with an array's integer index made unsigned."""
    array, index, *value = signature.args
    if isinstance(array, types.Array) and isinstance(index, types.Integer):
        return signature.replace(args=(array, types.uintp, *value))
    return signature


@register_pass(mutates_CFG=True, analysis_only=False)
class _LoweringPass(typed_passes.BaseNativeLowering):
    """This pass is numba's lowering to LLVM, done by `_FunctionLowerer`."""

    _name: Any = "assembly_sim_lowering"
    lowering_class = _FunctionLowerer


class _InternalLibrary(JITCodeLibrary):
    """An _InternalLibrary holds a function that only compiled code calls.

    The kernel that calls it links it, optimises it and makes its machine code.
    """

    codegen = SimpleNamespace(set_env=lambda *_: None)

    def _optimize_functions(self, module: Any) -> None:
        """Set the module's data layout only, and leave optimising until the kernel is linked."""
        module.data_layout = self._codegen._data_layout

    def finalize(self) -> None:
        """Mark the library as finished, without making machine code."""
        self._finalized = True


class _KernelLibrary(JITCodeLibrary):
    """A _KernelLibrary holds a function that Python calls, linked with all that it calls."""

    _optimize_functions = _InternalLibrary._optimize_functions

    def finalize(self) -> None:
        """Link one copy of each function that the kernel calls, and optimise them together."""
        module = self._final_module
        exported = {function.name for function in module.functions if not function.is_declaration}
        for library in _libraries_needed_by(self, {}):
            module.link_in(library._final_module, preserve=True)
        for function in module.functions:
            if not function.is_declaration and function.name not in exported:
                function.linkage = "internal"
        options = binding.create_pipeline_tuning_options(speed_level=3)
        options.loop_unrolling = options.loop_vectorization = options.loop_interleaving = False
        builder = binding.create_pass_builder(self._codegen._tm, options)
        builder.getModulePassManager().run(module, builder)
        self._finalize_final_module()


def _libraries_needed_by(library: Any, needed: dict[Any, None]) -> dict[Any, None]:
    """Add the libraries that `library` calls to the ordered set `needed`, and return that.

    The search goes on through internal libraries only, since any other is linked already.
    """
    for called in library._linking_libraries:
        if called not in needed:
            needed[called] = None
            if isinstance(called, _InternalLibrary):
                _libraries_needed_by(called, needed)
    return needed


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
    _LoweringPass,
    typed_passes.NoPythonBackend,
)


class Pipeline(CompilerBase):
    """A Pipeline is a numba compiler that runs `PASSES` and links each kernel in one go."""

    def define_pipelines(self) -> list[Any]:
        """Choose the function's kind of library, and return the passes that compile it."""
        library_class = _InternalLibrary if self.state.flags.no_cpython_wrapper else _KernelLibrary
        self.state.library = library_class(self.state.targetctx.codegen(), "assembly_sim")
        self.state.library.enable_object_caching()
        passes = PassManager("assembly_sim")
        for compiler_pass in PASSES:
            passes.add_pass(compiler_pass)
        passes.finalize()
        return [passes]
