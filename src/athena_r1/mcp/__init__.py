"""The Model Context Protocol face: a few tools for someone else's assistant."""
