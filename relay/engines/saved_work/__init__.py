"""Work that is set aside in a commit: checkpoints, and parked, held and rejected work."""
