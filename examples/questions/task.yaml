goal: Does asking for steps help a language model to multiply?
code: evaluate.py
inputs: [questions.jsonl]
factors:
  prompt: [direct, stepwise]
unit: question
metrics: {correct: maximize}
network: true
env: [EVAL_URL, EVAL_MODEL, EVAL_KEY]
max_parallel: 1
budget: {usd: 1}
hypotheses:
  - statement: The stepwise prompt gets more questions right.
    prediction: mean(correct, prompt="stepwise") > mean(correct, prompt="direct")
