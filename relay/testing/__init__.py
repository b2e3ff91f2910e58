"""Find a project's test suites, run them, and read their results. Nothing here judges."""
