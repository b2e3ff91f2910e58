"""The files that relay generates from templates: entry files, scaffolding and presets."""
