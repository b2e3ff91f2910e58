"""What the project remembers: search it, add a decision, archive it."""
