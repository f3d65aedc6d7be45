"""Testing adverse-event hypotheses in OMOP records."""
