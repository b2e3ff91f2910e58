"""Handoff packages: reusable work, published with a check that anyone can rerun.

A package is untrusted input. Every name, path and byte read from one is checked before use.
"""
