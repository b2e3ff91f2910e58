"""Whether the tests depend on the work. docs/proof.md describes it; `checks/proof.py` uses it."""
