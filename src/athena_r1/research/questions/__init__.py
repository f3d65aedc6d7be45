"""Questions with known answers, for benchmarks and for training."""
