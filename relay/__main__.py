"""The `relay` command."""

import gc
import sys


def main() -> None:
    command = sys.argv[1] if len(sys.argv) > 1 else ""
    wants_help = "-h" in sys.argv or "--help" in sys.argv
    # Hooks run before every edit, so they skip click, whose usage errors would also mean "block".
    if command == "hook" and not wants_help:
        from relay.hooks import run_hook

        sys.exit(run_hook(sys.argv[2:]))
    if command != "mcp":
        gc.disable()  # A command makes many objects and little garbage, and is soon over.
    try:
        from relay.cli import run

        run()
    except KeyboardInterrupt:  # It came before click was ready to catch it.
        print("Cancelled.", file=sys.stderr)
        sys.exit(130)
    finally:
        gc.freeze()  # Or the interpreter would search them all for cycles as it exits.


if __name__ == "__main__":
    main()
