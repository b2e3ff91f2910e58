"""Bring relay into a project, keep it in shape, and take it out."""
