"""A task's life: where it stands, and what may change that.

standing.py      the ten standings, and the one function that decides between them
actions.py       what a person can do next
queue.py         gathers the facts of every task, and gives each its standing
record.py        reads what this clone has recorded of one task
transitions.py   claim, hold, pause, finish, land, reject, drop, reopen: the only writers
stacking.py      building on work that has not landed
ownership.py     the paths that claims own

Only `record.py` and `transitions.py` may import `record_files.py`, and import-linter checks that.
"""
