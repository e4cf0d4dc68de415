"""The keys of `evigraph adapt`: the paper, the user's rounds, and what is known of the target."""

import logging
import posixpath
from collections.abc import Sequence
from pathlib import Path

from evigraph.tasks.files import MEGABYTE, read_text
from evigraph.tasks.keys import RoundKeys, TaskKeys
from evigraph.tasks.packing import Packer, located
from evigraph.tasks.patches import read_edits
from evigraph.tasks.yaml_document import YamlDocument
from evigraph_actors.effects.secrets import check_file
from evigraph_actors.studies.adaptation.applicability import holds, parse_checks
from evigraph_events.adaptation import Adaptation, Attempt, Edit
from evigraph_events.edits import files_of, matches
from evigraph_events.errors import InputError
from evigraph_events.study import Code, Command, Source
from evigraph_events.values import Blob

_OWN = ("paper", "rounds", "observations", "probe", "protect")
_FOREIGN = (
    "setup",
    "factors",
    "conditions",
    "hypotheses",
    "candidates",
    "data",
    "results",
    "tune",
    "experiments",
)
_LARGEST = 20 * MEGABYTE


def check_verb(keys: TaskKeys, document: YamlDocument, adapt: bool) -> None:
    for name in _FOREIGN if adapt else _OWN:
        if getattr(keys, name):
            verb = "run" if adapt else "adapt"
            raise document.error(f"`{name}` goes with `evigraph {verb}`", name)
    if not adapt:
        return
    if not keys.repository or not (keys.command or keys.code):
        raise document.error(
            "`adapt` needs a task file with a `repository`, and `command` or `code`"
        )
    deciding = next(iter(keys.metrics.values()), None)
    if not deciding or deciding.direction == "report" or deciding.timing:
        raise document.error(
            "the first of `metrics` decides between rounds, so it must be one to maximize or "
            "minimize, and not a timing",
            "metrics",
        )


def stated_adaptation(
    keys: TaskKeys, source: Source | None, document: YamlDocument, packer: Packer
) -> Adaptation:
    assert isinstance(source, Code | Command)
    attempts = stated_rounds(keys, source, (), document, packer)
    with document.at("paper"):
        paper = _paper(located(document.folder, keys.paper), packer) if keys.paper else None
    protect = tuple(_protected(p, keys.repository or "", source.files) for p in keys.protect)
    return Adaptation(paper, attempts, keys.observations, keys.probe, protect)


def stated_rounds(
    keys: TaskKeys,
    source: Code | Command,
    earlier: Sequence[Attempt],
    document: YamlDocument,
    packer: Packer,
) -> tuple[Attempt, ...]:
    """They are numbered on from the `earlier` ones."""
    attempts = list(earlier)
    for index, given in enumerate(keys.rounds):
        with document.at("rounds", index):
            if given.parent >= (number := len(attempts) + 1):
                raise InputError(f"this is round {number}, so its `parent` must be a lower one")
            packer.note(path := located(document.folder, given.patch))
            known = files_of(source.files, attempts, given.parent, packer.blobs)
            attempts.append(
                _attempt(given, tuple(read_edits(path, known, keys.repository or "")), keys)
            )
            try:
                files = files_of(source.files, attempts, number, packer.blobs)
            except InputError as error:
                onto = f"round {given.parent}" if given.parent else "the baseline"
                raise InputError(f"{path} does not apply to {onto}: {error}") from None
            for name in (name for name in files if files[name] != known.get(name)):
                check_file(packer.blobs.get(files[name]), name)
    return tuple(attempts[len(earlier) :])


def _protected(written: str, repository: str, files: dict[str, Blob]) -> str:
    """A pattern may start from the repository or, as other paths do, from the task file."""
    pattern = posixpath.normpath(written).strip("/")
    for reading in (pattern, pattern.removeprefix(f"{posixpath.normpath(repository)}/")):
        if any(matches(name, reading) for name in files):
            return reading
    logging.getLogger("evigraph").warning('`protect`: "%s" matches no file so far.', written)
    return pattern


def _attempt(given: RoundKeys, edits: tuple[Edit, ...], keys: TaskKeys) -> Attempt:
    when, boundary = parse_checks(given.trigger), parse_checks(given.boundary)
    if given.boundary and not boundary:
        raise InputError('`boundary` must be conditions, such as rows < 1e6 and learner == "knn"')
    for check in when + boundary:
        if holds(check, keys.observations) is False:
            raise InputError(
                f"the task's own `observations` break its condition on {check.observation}"
            )
    return Attempt(
        given.intervention, given.locus, edits, given.parent, given.trigger, when, boundary
    )


def _paper(path: Path, packer: Packer) -> Blob:
    data = packer.note(path)
    if path.suffix.lower() == ".pdf":
        import pypdfium2

        try:
            text = "\n".join(
                p.get_textpage().get_text_bounded() for p in pypdfium2.PdfDocument(data)
            )
        except pypdfium2.PdfiumError as error:
            raise InputError(f"{path} cannot be read as a PDF: {error}") from None
    else:
        text = read_text(path, _LARGEST)
    if not text.strip():
        raise InputError(f"{path} has no text; give the method as text or Markdown")
    return packer.blobs.put(text.encode())
