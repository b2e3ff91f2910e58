"""relay lets any coding agent carry on the work of any other in the same repository.

The names in `__init__.pyi` are the whole public API. Each is imported when it is first used.
"""

__version__ = "0.1.0"


def _homes() -> dict[str, str]:
    """Each public name's module, from the stub that type checkers read."""
    with open(f"{__path__[0]}/__init__.pyi", encoding="utf-8") as stub:  # noqa: PTH123
        imports = [line.split() for line in stub if line.startswith("from ")]
    return {words[-1]: words[1] for words in imports}


def __getattr__(name: str) -> object:
    from importlib import import_module

    homes = _homes()
    if name == "__all__":
        return sorted(homes)
    if name not in homes:
        raise AttributeError(f"module 'relay' has no attribute {name!r}")
    globals()[name] = getattr(import_module(homes[name]), name)
    return globals()[name]
