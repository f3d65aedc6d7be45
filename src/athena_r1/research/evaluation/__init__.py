"""Scoring the agent on questions with known answers."""
