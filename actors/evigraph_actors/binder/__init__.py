"""Has a model bind sentences to expressions. It is shown no result, in the text or the tables."""

import math
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, field
from functools import partial

from evigraph_actors.ask import Asker, ask
from evigraph_actors.binder.prompt import Blinded
from evigraph_actors.binder.replies import SentenceBindings, checks_in
from evigraph_actors.turn import BlockedError, together
from evigraph_events.bindings import Binding
from evigraph_events.messages import listing
from evigraph_events.values import Level
from evigraph_paper.checks.evidence import Aliases, Evidence
from evigraph_paper.checks.statements import ListedBlock, Statement

ITEMS_A_CALL = 350
"""Statements and numbers. The rows of a table share a template, so their numbers do not count."""


@dataclass
class BinderResult:
    bindings: dict[Statement, Binding] = field(default_factory=dict)
    aliases: dict[str, Sequence[Level]] = field(default_factory=dict)
    failures: list[str] = field(default_factory=list)
    """Why some statements are still unbound."""


def bind(
    asker: Asker,
    blocks: Sequence[ListedBlock],
    wanted: Collection[Statement],
    evidence: Evidence,
    aliases: Aliases | None = None,
) -> BinderResult:
    """With `aliases`, even none, the model may add to them: the paper's names are not our own."""
    bound, paper = BinderResult(aliases=dict(aliases or {})), Blinded(blocks, evidence)
    batches = list(enumerate(_batches(blocks, wanted), 1))
    bind_batch = partial(_bind_batch, asker, paper, bound)
    if aliases is not None and batches:
        # The first call settles the names, so that all the others mean the same by them.
        bind_batch(batches.pop(0), may_name=True)
    together(bind_batch, batches)
    return bound


def _batches(
    blocks: Sequence[ListedBlock], wanted: Collection[Statement]
) -> Iterator[list[Statement]]:
    """Of about one size. A paragraph or a table is cut only if it is very long."""
    sizes = {each: 1 if each.cells else 1 + len(each.numbers) for each in wanted}
    total = sum(sizes.values())
    share = total / max(math.ceil(total / ITEMS_A_CALL), 1)
    batch, size = list[Statement](), 0
    for block in blocks:
        for at, statement in enumerate(x for x in block.statements if x in sizes):
            if size >= share and (not at or size >= 2 * ITEMS_A_CALL):
                yield batch
                batch, size = [], 0
            batch.append(statement)
            size += sizes[statement]
    if batch:
        yield batch


def _bind_batch(
    asker: Asker,
    paper: Blinded,
    bound: BinderResult,
    numbered: tuple[int, list[Statement]],
    may_name: bool = False,
) -> None:
    number, batch = numbered
    statements = {paper.ids[statement]: statement for statement in batch}

    def accept(reply: SentenceBindings) -> list[str]:
        """Keeps what is sound, so that another attempt has only the rest to mend."""
        faults = []
        for name in reply.names if may_name else ():
            if unknown := [x for x in name.levels if x not in paper.levels]:
                faults.append(f'"{name.name}": no factor has the level {listing(unknown)}')
            elif name.name not in paper.levels:
                bound.aliases.setdefault(name.name, [paper.levels[x] for x in name.levels])
        answers = checks_in(reply, statements, paper.tables)
        for id, statement in statements.items():
            if id in answers and statement not in bound.bindings:
                checks, problems = answers[id]
                problems += filter(None, (paper.evidence.fault(x, bound.aliases) for x in checks))
                faults += [f"{id}: {problem}" for problem in dict.fromkeys(problems)]
                if not problems:
                    bound.bindings[statement] = statement.binding(checks)
        skipped = [
            x for x in statements if x not in answers and statements[x] not in bound.bindings
        ]
        if skipped:
            faults.append(f"there is no answer for {', '.join(skipped)}")
        return faults

    prompt = paper.prompt(batch, bound.aliases, may_name)
    try:
        ask(
            asker,
            f"bind{number}",
            prompt,
            SentenceBindings,
            check=accept,
            max_tokens=min(16_000, 4000 + 150 * len(batch)),
            whole=False,
        )
    except BlockedError as error:
        bound.failures.append(str(error))
