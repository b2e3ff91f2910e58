"""relay's own time for a review: that of `relay review T --reviewer`, with an instant reviewer.

    python benchmarks/review_cost.py PROJECT T001 [T002 …]

The tasks must be finished. It records a verdict on each, so give it a scratch project.
"""

import subprocess
import sys
import time

from harness import RELAY

REVIEWER = """instant=echo '{"findings": []}' > relay-review.json"""

if __name__ == "__main__":
    project, *tasks = sys.argv[1:]
    for task in tasks:
        began = time.monotonic()
        command = [RELAY, "review", task, "--reviewer", REVIEWER]
        subprocess.run(command, cwd=project, capture_output=True, check=True)
        print(f"{task}: {time.monotonic() - began:.1f} s")
