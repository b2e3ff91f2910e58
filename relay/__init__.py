"""relay lets any coding agent carry on the work of any other in the same repository.

The names in `__init__.pyi` are the whole public API. Each is imported when it is first used.
"""

__version__ = "0.3.0"


def _modules_by_name() -> dict[str, str]:
    """Each public name's module, from the stub that type checkers read."""
    modules = {}
    # Hooks import this package, and cannot afford pathlib.
    with open(f"{__path__[0]}/__init__.pyi", encoding="utf-8") as stub:  # noqa: PTH123
        for line in stub:
            if line.startswith("from "):
                words = line.split()  # from MODULE import NAME as NAME
                modules[words[-1]] = words[1]
    return modules


def __getattr__(name: str) -> object:
    from importlib import import_module

    modules = _modules_by_name()
    if name == "__all__":
        return sorted(modules)
    if name not in modules:
        raise AttributeError(f"module 'relay' has no attribute {name!r}")
    value = getattr(import_module(modules[name]), name)
    globals()[name] = value  # Later look-ups find it without coming here.
    return value
