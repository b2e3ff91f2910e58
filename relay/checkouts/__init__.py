"""Equip second checkouts, so that nothing done in one changes the user's own, or another."""
