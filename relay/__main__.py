"""The `relay` command."""

import gc
import sys


def main() -> None:
    # Hooks run before every edit, so they skip click, whose usage errors would also mean "block".
    if sys.argv[1:2] == ["hook"] and not {"-h", "--help"} & set(sys.argv):
        from relay.hooks import run_hook

        sys.exit(run_hook(sys.argv[2:]))
    if sys.argv[1:2] != ["mcp"]:
        gc.disable()  # A command makes many objects and little garbage, and is soon over.
    from relay.cli import run

    try:
        run()
    finally:
        gc.freeze()  # Or the interpreter would search them all for cycles as it exits.


if __name__ == "__main__":
    main()
