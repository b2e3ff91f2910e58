"""Show or check a project without changing it."""
