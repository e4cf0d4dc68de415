"""Asks an OpenAI-compatible server each question, and marks the last number in its reply."""

import json
import os
import re
from pathlib import Path
from urllib.request import Request, urlopen

PROMPTS = {
    "direct": "Reply with the number only.",
    "stepwise": "Work step by step, and end with the number.",
}
USD_PER_TOKEN = 1e-6  # Set this to your provider's price.


def ask(prompt, question):
    messages = [{"role": "system", "content": prompt}, {"role": "user", "content": question}]
    request = Request(
        os.environ["EVAL_URL"] + "/chat/completions",
        json.dumps({"model": os.environ["EVAL_MODEL"], "messages": messages}).encode(),
        {"Authorization": f"Bearer {os.environ['EVAL_KEY']}", "Content-Type": "application/json"},
    )
    with urlopen(request, timeout=60) as response:
        reply = json.load(response)
    return reply["choices"][0]["message"]["content"], reply["usage"]["total_tokens"]


def run(prompt):
    rows = []
    for question in map(json.loads, Path("questions.jsonl").read_text().splitlines()):
        text, tokens = ask(PROMPTS[prompt], question["text"])
        correct = re.findall(r"\d+", text.replace(",", ""))[-1:] == [str(question["answer"])]
        rows.append({"question": question["id"], "correct": correct, "usd": tokens * USD_PER_TOKEN})
    return rows
