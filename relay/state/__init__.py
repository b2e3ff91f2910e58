"""A project as it stands on disk: its documents, its claims and its records of work."""
