"""`relay pr`: push finished work, keep its pull requests true, and read back what people did.

A task's `SharedWork` on the remote is the only record, so any clone can take the next step.

    sync.py           the steps for one task, and the command
    base_branch.py    bring the local base up to the remote's
    local_finish.py   the commit that finishes a task here, made up for work that is held
    pushing.py        put it on its branch, and keep that on top of what it is to be merged into
    reading_back.py   merges, reviews and closings
    description.py    the title and the text
"""
