"""The person's side: see what happened, allow a change in advance, and say no."""
