"""Text to typed values and back. Edits change only their own lines, and nothing here does I/O."""
