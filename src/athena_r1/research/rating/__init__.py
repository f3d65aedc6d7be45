"""Blinded side-by-side rating by experts."""
