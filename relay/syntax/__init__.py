"""Python, JavaScript and TypeScript as syntax trees. Nothing here reads or writes a file."""
