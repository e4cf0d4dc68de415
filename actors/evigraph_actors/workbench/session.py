"""A model edits files and runs commands, step by step, until it hands in a result that is sound."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cache
from pathlib import PurePosixPath
from typing import Any, TypeVar

from pydantic import ConfigDict, Field, create_model

from evigraph_actors.ask import R, Reply, ask, render
from evigraph_actors.turn import BlockedError, Turn
from evigraph_actors.workbench.shell import Ran, Shell, run_shell
from evigraph_events.study import Runtime
from evigraph_events.values import Blob

T = TypeVar("T")

MOST_TRY_OUTS = 10
"""Steps in which commands run."""
MOST_SECONDS = 120
MOST_FILE_CHARACTERS = 200_000
FILES_SHOWN, HISTORY_SHOWN = 40_000, 24_000
"""Characters."""


class File(Reply):
    model_config = ConfigDict(str_strip_whitespace=False)
    path: str
    content: str = Field(max_length=MOST_FILE_CHARACTERS)


class Edit(Reply):
    model_config = ConfigDict(str_strip_whitespace=False)
    path: str
    old: str = Field(min_length=1, description="Text that the file has exactly once.")
    new: str


class Work(Reply):
    notes: str = Field("", max_length=3000, description="What your next step needs to know.")
    files: list[File] = Field([], description="New files, or whole new versions.")
    edits: list[Edit] = []
    commands: list[str] = Field([], max_length=6, description="For a shell.")


@dataclass
class Step:
    notes: str
    ran: Sequence[Ran] = ()
    faults: Sequence[str] = ()


@dataclass
class Workbench:
    runtime: Runtime
    files: dict[str, str] = field(default_factory=dict)
    """The model's own."""
    results: Mapping[str, Blob] = field(default_factory=dict)
    """Files that only commands see."""

    def apply(self, work: Work) -> Iterator[str]:
        """Makes the changes that can be made, and yields why the others cannot."""
        for file in work.files:
            if problem := self._refusal(file.path):
                yield f"{file.path} was not written: {problem}"
            else:
                self.files[file.path] = file.content
        for edit in work.edits:
            if edit.path not in self.files:
                yield f"{edit.path} was not edited: it is no file of yours"
            elif (count := self.files[edit.path].count(edit.old)) != 1:
                yield f"an edit of {edit.path} was not made: it has the old text {count} times"
            else:
                self.files[edit.path] = self.files[edit.path].replace(edit.old, edit.new)

    def _refusal(self, name: str) -> str:
        path = PurePosixPath(name)
        is_plain = str(path) == name and name.isprintable() and len(name.encode()) < 200
        if (
            not is_plain
            or path.is_absolute()
            or any(x.startswith((".", "_evigraph")) for x in (name, *path.parts))
        ):
            return "give a plain relative path, such as data.py or models/linear.py"
        given = {*self.runtime.inputs, *self.runtime.shared_inputs, *self.results}
        if name in given:
            return "that file is the user's, and stays as it is"
        others = given | self.files.keys()
        if others & set(map(str, path.parents)) or any(x.startswith(f"{name}/") for x in others):
            return "it would be both a file and a folder"
        return ""

    def blobs(self, turn: Turn) -> dict[str, Blob]:
        return {name: turn.blobs.put(text.encode()) for name, text in sorted(self.files.items())}


@cache
def _with_result(result: type[Reply]) -> Any:
    described = Field(None, description="Null until you are done.")
    fields: dict[str, Any] = {"result": (result | None, described)}
    return create_model(f"{result.__name__}Step", __base__=Work, **fields)


def work(
    turn: Turn,
    step: str,
    task: str,
    result: type[R],
    bench: Workbench,
    accept: Callable[[str, R], tuple[T, Sequence[str]]],
) -> tuple[T, Sequence[str]]:
    """What `accept` makes of the first result that it finds no fault in, or else of the last."""
    steps: list[Step] = []
    try_outs, attempts = MOST_TRY_OUTS, len(turn.attempts)
    outcome = None
    while attempts:
        name = f"{step}{len(steps) + 1}"
        prompt = render(
            "workbench/step.jinja",
            task=task,
            bench=bench,
            shown=_fitting(bench.files),
            steps=_recent(steps),
            try_outs=try_outs,
            cpu_left=turn.cpu_left,
            cells_run=turn.spent.cells,
            cells_left=turn.cells_left,
        )
        reply = ask(turn, name, prompt, _with_result(result), max_tokens=16_000)
        steps.append(done := Step(reply.notes, faults=list(bench.apply(reply))))
        # Time only runs down, so a step that was refused for lack of it stays refused.
        can_run = try_outs and (turn.cpu_left > 0 or turn.has_begun(f"{name}.try"))
        if reply.commands and can_run and not done.faults:
            try_outs -= 1
            files = bench.blobs(turn) | dict(bench.results)
            seconds = min(MOST_SECONDS, turn.settings.budget.cell_seconds / 2)
            shell = Shell("tryout", reply.commands, files, bench.runtime, seconds=seconds)
            done.ran = run_shell(turn, f"{name}.try.commands", shell)
            if reply.result is None or any(ran.exit for ran in done.ran):
                continue
        attempts -= 1
        if reply.result is None:
            done.faults = done.faults or ["no command ran and there is no result; give one"]
        elif not done.faults:
            outcome = accept(f"{name}.cells", reply.result)
            if not outcome[1]:
                break
            done.faults = outcome[1]
    if outcome is None:
        raise BlockedError(f"the {turn.role} handed in nothing usable: {'; '.join(done.faults)}")
    return outcome


def _fitting(files: Mapping[str, str]) -> dict[str, str]:
    """The newest files first, while there is room."""
    shown, room = {}, FILES_SHOWN
    for name, text in reversed(list(files.items())):
        if len(text) <= room:
            shown[name], room = text, room - len(text)
    return dict(sorted(shown.items()))


def _recent(steps: Sequence[Step]) -> list[tuple[Step, bool]]:
    """Each with whether there is room for what its commands printed."""
    room, found = HISTORY_SHOWN, list[tuple[Step, bool]]()
    for step in reversed(steps):
        room -= sum(len(ran.output) for ran in step.ran)
        found.insert(0, (step, room >= 0 or not found))
    return found
