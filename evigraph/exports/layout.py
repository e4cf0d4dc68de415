"""Where each experiment's files lie under `code/`. What several have in common is there once."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from evigraph.exports.standalone.plan import Files
from evigraph_events.research import Execution
from evigraph_events.study import Code, Command, Study, Supplied, Table
from evigraph_events.values import Blob

EXPERIMENTS, SHARED, INPUTS = "experiments", "shared", "inputs"
TABLE_DATA = "table.parquet"


class File(NamedTuple):
    """As a cell sees it. `content` is a fingerprint for a large input, which is not copied."""

    name: str
    content: Blob | str
    is_executable: bool = False


@dataclass
class Experiment:
    execution: Execution
    name: str
    """Of its folder."""
    places: dict[File, str] = field(default_factory=dict)
    """The folder in which each of its files lies."""
    places_at: dict[str, dict[File, str]] = field(default_factory=dict)
    """The same, for each level of `condition` that ran other files."""

    @property
    def folder(self) -> str:
        return f"{EXPERIMENTS}/{self.name}"

    def path(self, name: str) -> str:
        return next(f"{place}/{name}" for file, place in self.places.items() if file.name == name)


def laid_out(executions: Sequence[Execution]) -> list[Experiment]:
    times = Counter(x.study.design.name.casefold() for x in executions)
    experiments = [
        Experiment(x, name if times[name.casefold()] == 1 else f"{name}-{x.id}")
        for x in executions
        for name in [x.study.design.name]
    ]
    common = _common_places(experiments)
    for each in experiments:
        study = each.execution.study
        files = [*_code(study), *_inputs(study)]
        each.places = {file: common.get(file, each.folder) for file in files}
        variants = study.source.variants if isinstance(study.source, Code | Command) else {}
        ran = {condition.get("condition") for condition in each.execution.conditions}
        for level in filter(ran.__contains__, variants):
            files = [*{x.name: x for x in (*_inputs(study), *_code(study, level))}.values()]
            own = f"{each.folder}-{level}"
            each.places_at[level] = {file: each.places.get(file, own) for file in files}
    return experiments


def _common_places(experiments: Sequence[Experiment]) -> dict[File, str]:
    """An entry file stays with its experiment, even if others import it."""
    studies = {each.folder: each.execution.study for each in experiments}
    used = Counter(file for study in studies.values() for file in _code(study))
    given = Counter(file for study in studies.values() for file in _inputs(study))
    owners = defaultdict(list)
    for folder, study in studies.items():
        for file in _code(study):
            if isinstance(study.source, Code) and file.name == study.source.entry:
                owners[file].append(folder)
    places = {file: folders[0] for file, folders in owners.items() if len(folders) == 1}
    shared = [file for file, count in used.most_common() if count > 1 and file not in places]
    for folder, files in ((SHARED, shared), (INPUTS, [file for file, _ in given.most_common()])):
        # Of two files with one name, the folder takes the one that more experiments use.
        places |= dict.fromkeys({file.name: file for file in reversed(files)}.values(), folder)
    return places


def _code(study: Study, level: str | None = None) -> list[File]:
    match source := study.source:
        case Code() | Command():
            files = source.variants[level].over(source.files) if level else source.files
            return [File(name, blob, name in study.executables) for name, blob in files.items()]
        case Supplied():
            return [File(source.name.rpartition("/")[2], source.original)]
    return []


def _inputs(study: Study) -> list[File]:
    source, runtime = study.source, study.runtime
    if isinstance(source, Table):
        return [File(TABLE_DATA, source.data)]
    if not isinstance(source, Code | Command):
        return []
    given = (runtime.inputs | runtime.prepared).items()
    return [
        *(
            File(name, x, name in study.executables)
            for name, x in given
            if name not in source.files
        ),
        *(File(name, x.fingerprint) for name, x in runtime.shared_inputs.items()),
    ]


def all_files(experiments: Sequence[Experiment]) -> set[tuple[str, File]]:
    """Each with its folder."""
    groups = (places for x in experiments for places in (x.places, *x.places_at.values()))
    return {(folder, file) for places in groups for file, folder in places.items()}


def listed(places: dict[File, str], everything: set[tuple[str, File]]) -> Files:
    """By folder. A subfolder that is used whole stands for its files."""
    partial = {
        (folder, file.name.partition("/")[0])
        for folder, file in everything
        if places.get(file) != folder or isinstance(file.content, str)
    }
    names = defaultdict(set)
    for file, folder in places.items():
        top, slash, _ = file.name.partition("/")
        names[folder].add(file.name if (folder, top) in partial else top + slash)
    return {folder: sorted(own) for folder, own in names.items()}
