"""Starts pytest as its own program does. `python -m pytest` would put the project on the path."""

import runpy

if __name__ == "__main__":
    runpy.run_module("pytest", run_name="__main__")
