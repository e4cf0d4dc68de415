from inspect_ai import Task, eval
from inspect_ai.dataset import Sample
from inspect_ai.model import ModelOutput, ModelUsage, get_model
from inspect_ai.scorer import match
from inspect_ai.solver import generate
from truth import FINAL, QUESTIONS, is_right

for name in FINAL:

    def answer(messages, *_, name=name):
        right = is_right(name, int(messages[-1].text))
        output = ModelOutput.from_content(name, "yes" if right else "no")
        output.usage = ModelUsage()  # Counting tokens would download a tokenizer.
        return output

    samples = [Sample(input=str(n), target="yes") for n in range(QUESTIONS)]
    task = Task(dataset=samples, solver=generate(), scorer=match(), name="quiz")
    eval(task, model=get_model(f"mockllm/{name}", custom_outputs=answer), display="none")
