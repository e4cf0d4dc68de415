goal: Which parts of the training recipe matter for a small network on handwritten digits?
repository: project
requirements: project/requirements.txt
inputs: [{path: project/data, shared: true}]
command: >
  python train.py --lr {lr} --momentum {momentum} --width {width} --dropout {dropout}
  --norm {norm} --seed {seed} --out {out}
metrics_file: "{out}/metrics.json"
conditions:
  base: {lr: 5e-2, momentum: 0.9, width: 64, dropout: 0.1, norm: batch}
  low_rate: {lr: 1e-4}
  no_momentum: {momentum: 0}
  narrow: {width: 8}
  no_dropout: {dropout: 0}
  no_norm: {norm: none}
seeds: 3
metrics: {accuracy: maximize, loss: minimize}
hypotheses:
  - statement: The low learning rate costs at least 0.1 of accuracy.
    prediction: mean(accuracy, condition="base") - mean(accuracy, condition="low_rate") >= 0.1
  - statement: Every change raises the loss.
    prediction: >
      all(mean(loss, condition=c) > mean(loss, condition="base") for c in condition if c != "base")
