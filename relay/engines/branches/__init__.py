"""A task's own worktree and branch: make it, land it, clean it up."""
