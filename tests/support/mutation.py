"""Plants a fault in our own source, for as long as a `with` block lasts."""

import ast
import inspect
import pkgutil
import textwrap
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from types import CodeType


@dataclass(frozen=True)
class Edit:
    """Replace `old` by `new` in a function, which is named from `epsilean` down."""

    function: str
    old: str
    new: str


@contextmanager
def mutated(*edits):
    with ExitStack() as stack:
        for edit in edits:
            stack.enter_context(_applied(edit))
        yield


@contextmanager
def _applied(edit):
    target = pkgutil.resolve_name(f"epsilean.{edit.function}")
    # Swapping the code reaches every module that has imported the function by name.
    function = target.fget if isinstance(target, property) else target
    original, function.__code__ = function.__code__, _edited_code(function, edit)
    try:
        yield
    finally:
        function.__code__ = original


def _edited_code(function, edit):
    source = textwrap.dedent(inspect.getsource(function))
    if source.count(edit.old) != 1:
        raise LookupError(f"{edit.function} no longer holds {edit.old!r} once. Update the mutant.")
    module = compile(ast.parse(source.replace(edit.old, edit.new)), "<mutant>", "exec")
    codes = (constant for constant in module.co_consts if isinstance(constant, CodeType))
    return next(code for code in codes if code.co_name == function.__name__)


# These three are used by more than one test file.
HALVED_GAUSSIAN_NOISE = Edit(
    "vault.curator.Curator._add_noise", "query.noise.sigma_squared", "query.noise.sigma_squared / 4"
)
HALVED_LAPLACE_NOISE = Edit(
    "vault.curator.Curator._add_noise", "query.noise.scale", "query.noise.scale / 2"
)
# Inside the kernel, an unclipped row would overflow its 32 bits, which is another fault.
NO_CLIPPING = Edit(
    "vault.totals.fast.residuals.residual_totals",
    "sums += partial[:, :width]",
    "own = labels[rows]; offsets = points[rows] - origins[own, :width].astype(np.int64); "
    "np.add.at(sums, own, offsets * bound // radii[own, None])",
)
