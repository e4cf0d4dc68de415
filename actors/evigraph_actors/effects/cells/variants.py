"""The rounds of an adaptation: levels of `condition` that each run their own files."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

from msgspec.structs import replace

from evigraph_events.effects import CellsRequested
from evigraph_events.study import Code, Command


def by_variant(
    request: CellsRequested, indices: Sequence[int]
) -> Iterator[tuple[CellsRequested, Sequence[int]]]:
    """The cells that share their files, each lot with the request as it is for them."""
    source, runtime = request.study.source, request.study.runtime
    if not isinstance(source, Code | Command) or not source.variants:
        yield request, indices
        return
    lots = defaultdict(list)
    for index in indices:
        lots[str(request.cell(index)[0]["condition"])].append(index)
    for level, cells in lots.items():
        variant = source.variants.get(level)
        own = replace(source, files=variant.over(source.files)) if variant else source
        # What a round has changed is newer than the rest, so `make` builds it.
        order = runtime.in_time_order({*own.files, *runtime.inputs})
        order.sort(key=lambda name: own.files.get(name) != source.files.get(name))
        dated = replace(runtime, oldest_first=tuple(order))
        yield replace(request, study=replace(request.study, source=own, runtime=dated)), cells
