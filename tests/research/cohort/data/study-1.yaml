# An invented study in format 1.
format: 1
title: Bleeding after velotrazine
washout_days: 030
follow_up_days: null
lookback_days: 180
covariates: [age, sex, gout]
socioeconomic: person.ses
min_cell: 11
seed: 3
comparisons:
  - exposure: velotrazine
    comparator: unexposed
    profile: gout
    outcomes:
      - name: bleed
        label: listed
        evidence: ["Bleeding has occurred."]
    positive_controls:
    negative_controls: [sprain]
concept_sets:
  velotrazine: {concepts: [10]}
  gout: {concepts: 40}
  bleed: {concepts: [30], descendants: true, exclude: [31]}
  sprain: {concepts: [50], descendants: false}
  not in use: {concepts: []}
