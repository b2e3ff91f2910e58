"""One use case each. An engine takes plain arguments, returns a frozen result and never prints."""
