import json
import sys
import tempfile
from pathlib import Path

from lm_eval.__main__ import cli_evaluate
from lm_eval.api.registry import register_model
from lm_eval.models.dummy import DummyLM
from truth import FINAL, QUESTIONS, is_right


@register_model("known")
class Known(DummyLM):
    @classmethod
    def create_from_arg_obj(cls, arguments, additional_config=None):
        model = cls()
        model.name = arguments["pretrained"]
        return model

    def generate_until(self, requests, disable_tqdm=False):
        return ["yes" if is_right(self.name, request.doc["n"]) else "no" for request in requests]


tasks = Path(tempfile.mkdtemp())
questions = (json.dumps({"n": n, "answer": "yes"}) for n in range(QUESTIONS))
(tasks / "quiz.jsonl").write_text("\n".join(questions))
task = {
    "task": "quiz",
    "dataset_path": "json",
    "dataset_kwargs": {"data_files": {"test": str(tasks / "quiz.jsonl")}},
    "test_split": "test",
    "output_type": "generate_until",
    "doc_to_text": "Is {{n}} a number?",
    "doc_to_target": "answer",
    "metric_list": [{"metric": "exact_match", "aggregation": "mean", "higher_is_better": True}],
}
(tasks / "quiz.yaml").write_text(json.dumps(task))
for name in FINAL:
    sys.argv[1:] = f"--model known --model_args pretrained={name} --tasks quiz".split()
    sys.argv += ["--include_path", str(tasks), "--output_path", "results", "--log_samples"]
    cli_evaluate()
