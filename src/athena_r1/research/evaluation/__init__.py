"""Scoring the agent on questions with known answers.

It is not built on Inspect AI. The graph owns the models, tools and token counts, so Inspect's would
go unused, and DataGen needs the same resumable runner.
"""
