"""Templates to entry files and scaffolding."""
