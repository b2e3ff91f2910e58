"""Run the tests that the work inherited against its new code."""
