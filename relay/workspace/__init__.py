"""Git, files, locks and child processes. Nothing here knows the protocol."""
