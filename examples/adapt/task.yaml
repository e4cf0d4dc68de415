goal: Improve our nearest-neighbour ranker.
repository: baseline/
command: python train.py --seed {seed}
probe: python probe.py
metrics: {auc: maximize}
seeds: 6
test_fraction: 0.25
rounds:
  - {patch: scale.diff, intervention: standardise the inputs, locus: preprocessing, trigger: scale_ratio > 100}
  - {patch: nearest.diff, intervention: use one neighbour, locus: model}
  - {patch: tree.diff, intervention: search with a k-d tree, locus: model}
