"""Randomness that depends on the item, so that order, concurrency and resuming change nothing."""

from random import Random


def random_for(seed: int, *keys: object) -> Random:
    return Random(repr((seed, *keys)))


def seed_for(seed: int, *keys: object) -> int:
    """A seed that model servers accept."""
    return random_for(seed, *keys).getrandbits(31)
