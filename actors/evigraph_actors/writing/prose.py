"""The writer's prose and its revisions, and the draft that each comes to."""

from collections.abc import Iterable, Iterator, Sequence

from msgspec.structs import replace
from pydantic import Field

from evigraph_actors.ask import Reply
from evigraph_actors.writing.plans import Choices
from evigraph_paper.draft import Draft, Exhibit, Passage, Pointer, Section, parse_markup
from evigraph_paper.sources import Sources


class ExperimentProse(Reply):
    experiment: str = Field(description="Its name.")
    heading: str = Field("", description="If there are several.")
    paragraphs: list[str] = Field(min_length=1)


class Caption(Reply):
    id: str
    text: str = Field(min_length=1)


class Prose(Reply):
    title: str
    abstract: str
    introduction: list[str]
    related_work: list[str] = Field([], description="Only if there are works to cite.")
    method: list[str]
    overview: list[str] = Field([], description="Before several experiments: what spans them.")
    experiments: list[ExperimentProse]
    captions: list[Caption]
    discussion: list[str]
    limitations: list[str] = Field(description="Only those particular to this study.")
    next_steps: list[str] = Field(description="The experiments that would settle what is open.")
    conclusion: str

    def as_draft(self, sources: Sources, exhibits: Sequence[Exhibit]) -> Draft:
        """An exhibit with no caption is left out."""
        before: dict[Section, list[str]] = {
            "title": [self.title],
            "abstract": [self.abstract],
            "introduction": self.introduction,
            "related work": self.related_work,
            "method": self.method,
            "overview": self.overview,
        }
        after: dict[Section, list[str]] = {
            "discussion": self.discussion,
            "limitations": self.limitations,
            "next steps": self.next_steps,
            "conclusion": [self.conclusion],
        }
        passages = [x for section, texts in before.items() for x in _passages(section, texts)]
        for own in sources.experiments:
            for prose in (x for x in self.experiments if x.experiment == own.main.design.name):
                passages += _passages("heading", [prose.heading] * bool(own.place), own.key)
                passages += _passages("overview", prose.paragraphs, own.key)
        passages += [x for section, texts in after.items() for x in _passages(section, texts)]
        passages += _captions(self.captions, exhibits, sources)
        return Draft("model", arranged(passages), sources.draft.names)


class Edit(Reply):
    paragraph: int = Field(description="Its number in the draft.")
    texts: list[str] = Field(description="The paragraphs that take its place. None deletes it.")


class Revision(Choices):
    edits: list[Edit] = []
    captions: list[Caption] = Field([], description="For new figures and tables.")

    def applied_to(self, draft: Draft, sources: Sources) -> Draft:
        edits = {edit.paragraph: edit.texts for edit in self.edits}
        changed = {exhibit.id: exhibit for exhibit in self.exhibits}
        passages: list[Passage] = []
        for number, old in enumerate(draft.passages, 1):
            texts = edits.get(number)
            if old.exhibit:
                texts = texts and [" ".join(texts)]
                old = _caption(old, changed.get(old.exhibit.id, old.exhibit), sources)
            parts = [old.parts] if texts is None else map(parse_markup, texts)
            passages += [replace(old, parts=own) for own in parts if own]
        new = list(_captions(self.captions, [*changed.values(), *draft.exhibits], sources))
        ids = {caption.exhibit.id for caption in new if caption.exhibit}
        kept = [x for x in passages if not (x.exhibit and x.exhibit.id in ids)]
        return Draft("model", arranged([*kept, *new]), draft.names | self.named)


def _passages(section: Section, texts: Iterable[str], key: str = "") -> list[Passage]:
    return [Passage(section, parts, key) for parts in map(parse_markup, texts) if parts]


def _caption(passage: Passage, exhibit: Exhibit, sources: Sources) -> Passage:
    own = sources.named(exhibit.experiment)
    return replace(passage, hypothesis=own.key if own else "", exhibit=exhibit)


def _captions(
    captions: Iterable[Caption], exhibits: Sequence[Exhibit], sources: Sources
) -> Iterator[Passage]:
    for id, text in {caption.id: caption.text for caption in captions}.items():
        if exhibit := next((each for each in exhibits if each.id == id), None):
            yield from (_caption(x, exhibit, sources) for x in _passages("caption", [text]))


def arranged(passages: Sequence[Passage]) -> tuple[Passage, ...]:
    """Each caption follows the first paragraph of its experiment that points to it, or the last."""
    prose = [passage for passage in passages if not passage.exhibit]
    places = [((at, -1), passage) for at, passage in enumerate(prose)]
    for caption in passages:
        if caption.exhibit:
            pointer = Pointer(caption.exhibit.id)
            about = ("overview", caption.hypothesis)
            own = [at for at, x in enumerate(prose) if (x.section, x.hypothesis) == about]
            pointing = (
                (at, prose[at].parts.index(pointer)) for at in own if pointer in prose[at].parts
            )
            places.append((next(pointing, (max(own, default=len(prose)), len(passages))), caption))
    return tuple(passage for _, passage in sorted(places, key=lambda pair: pair[0]))
