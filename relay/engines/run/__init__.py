"""`relay run`: work the queue unattended. Begin with `loop.py`, then `task_run.py`."""
