"""The gate: do the tests that a session inherited still pass on the code that it leaves?

Start at `pipeline.py`.
"""
