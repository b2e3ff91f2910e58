"""The queue: add, edit, list, import and claim tasks."""
