"""Evaluation, data generation, training and cohort studies. All of it is private."""
