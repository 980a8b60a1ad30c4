"""Optional dependencies."""

from importlib.util import find_spec

from epsilean.errors import InputError


def require_extra(extra: str, *modules: str) -> None:
    """Refuse, naming the install command, unless every module of an extra can be imported."""
    for module in modules:
        if find_spec(module) is None:
            raise InputError(
                f"This needs {module}, which is not installed. "
                f'In a clone of epsilean, run: pip install ".[{extra}]". From its git URL, run: '
                f'pip install "epsilean[{extra}] @ git+URL"'
            )
