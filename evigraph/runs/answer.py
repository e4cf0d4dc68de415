"""The requests of `--model external`, and approvals: of a run, or of an audit."""

from collections.abc import Iterable, Mapping, Sequence
from contextlib import closing
from pathlib import Path
from typing import Any

import msgspec

from evigraph.auditing.model_calls import SUFFIX, Requests
from evigraph.runs.run import Run
from evigraph.snapshots.snapshot import Folder
from evigraph_actors.effects.external import MAX_REPLY_BYTES, Question, outcome_of, questions
from evigraph_actors.effects.secrets import check_no_secret, without_keys
from evigraph_events.errors import InputError
from evigraph_events.journal import Journal
from evigraph_events.log import LOG


def pending(folder: Folder) -> list[Question]:
    """Every request that can be answered now, each with its prompt and its reply's schema."""
    if is_audit(folder):
        return Requests(Path(folder)).pending()
    run = Run(folder)
    return questions(run.state, run.blobs)


def answer(
    folder: Folder, id: str, reply: str | Mapping[str, object], files: Iterable[str | Path] = ()
) -> list[Question]:
    """Record the reply to a request, and return those still pending. Then `resume` goes on.

    `files` join those of a reply on the workbench: a file under its name, and what is in a folder
    under its path from there.
    """
    text = reply if isinstance(reply, str) else msgspec.json.encode(reply).decode()
    text = without_keys(_with_files(text, files) if files else text)
    if is_audit(folder):
        requests = Requests(Path(folder))
        requests.answer(_named(id, requests.pending()), text)
        return requests.pending()
    with closing(Journal(Path(folder))) as journal:
        question = _named(id, questions(journal.state, journal.blobs))
        journal.append(outcome_of(question, text, journal.blobs))
        return questions(journal.state, journal.blobs)


def _with_files(reply: str, given: Iterable[str | Path]) -> str:
    from evigraph.tasks.files import read_text
    from evigraph.tasks.folders import files_under

    try:
        value = msgspec.json.decode(reply, type=dict[str, Any])
    except msgspec.DecodeError as error:
        raise InputError(f"the reply was not recorded: {error}; send one JSON object") from None
    files = []
    for top in map(Path, given):
        for path in files_under(top) if top.is_dir() else [top]:
            name = path.relative_to(top if top.is_dir() else top.parent).as_posix()
            check_no_secret(text := read_text(path, MAX_REPLY_BYTES), str(path))
            files.append({"path": name, "content": text})
    own = value.get("files")
    return msgspec.json.encode(
        value | {"files": [*(own if isinstance(own, list) else []), *files]}
    ).decode()


def is_audit(folder: Folder) -> bool:
    path = Path(folder)
    return path.suffix == SUFFIX and path.is_dir() and not (path / LOG).exists()


def _named(id: str, waiting: Sequence[Question]) -> Question:
    by_id = {question.id: question for question in waiting}
    if id not in by_id:
        others = f"pending: {', '.join(by_id)}" if by_id else "nothing is pending"
        raise InputError(f'no request "{id}" awaits an answer; {others}')
    return by_id[id]
