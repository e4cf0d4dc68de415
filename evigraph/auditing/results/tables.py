"""Whatever `--results` points at, as named tables."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from pathlib import Path, PurePosixPath

from evigraph.auditing.results.design import tabulate
from evigraph.auditing.results.names import distinct, path_names
from evigraph.auditing.results.shapes import Batch, by_shape, settings_by_file, stack_batch
from evigraph.tasks.files import must_exist
from evigraph.tasks.result_files import result_files
from evigraph.tasks.stacks import Contents, holds_no_results, read_contents
from evigraph_analysis.named_results import NamedResults
from evigraph_analysis.records.files import YAML
from evigraph_analysis.results import Results
from evigraph_events.errors import InputError
from evigraph_events.log import LOG
from evigraph_events.messages import listing

_MOST_NOTES = 5
_SETTINGS_FILE = re.compile(r"(^|/)(config|h?params|args)(\.json)?$|:settings$|(^|/)error\.txt$")


def read_tables(paths: Sequence[Path]) -> tuple[list[NamedResults], list[str]]:
    """The tables, and notes on what was passed over or assumed."""
    for path in paths:
        must_exist(path)
    given = {path.resolve(): path for path in paths}
    reader = _Reader(set(given), set(paths))
    for path, name in zip(given.values(), path_names(list(given)), strict=True):
        reader.read(path, name)
    tables, notes = reader.finish()
    if not tables:
        why = "; ".join(notes) or "there is no run, table, JSON or tracker's log"
        raise InputError(f"no results in {listing(map(str, paths))}: {why}")
    names = distinct(table.name for table in tables)
    return [replace(table, name=name) for table, name in zip(tables, names, strict=True)], notes


@dataclass
class _Reader:
    given: set[Path]
    """What the user named, resolved."""
    named: set[Path]
    runs: list[NamedResults] = field(default_factory=list)
    files: dict[str, Path] = field(default_factory=dict)
    passed: dict[str, str] = field(default_factory=dict)
    """Why each file or run gave no table."""

    def read(self, path: Path, name: PurePosixPath) -> None:
        if (path / LOG).is_file():
            self._run(path, name)
        elif path.is_dir():
            self._folder(path, name)
        else:
            self.files[str(name)] = path

    def finish(self) -> tuple[list[NamedResults], list[str]]:
        contents = read_contents(self.files)
        for name, error in contents.errors.items():
            with self._passing_over(contents, name):
                raise error
        side = [x for x in contents.paths if _is_settings(x) and not self._is_given(contents, x)]
        every, notes = self._batches(contents, set(side))
        tables, used = list(self.runs), set(filter(_is_yaml, side))
        for batches in by_shape([batch for batch in every if batch.metrics]):
            names = [name for batch in batches for name in batch.files.cat.categories]
            names = [x if x in contents.paths else x.rpartition(":")[0] for x in names]
            with self._passing_over(contents, *names):
                table, remarks = tabulate(batches)
                if table.design.metrics:
                    tables.append(table)
                    notes += remarks
                    used.update(names)
        read = {contents.paths[name] for name in used}
        unused = (name for name, path in self.files.items() if path not in read)
        passed = {name: f"{name} holds no numbers" for name in unused} | self.passed
        if len(passed) > _MOST_NOTES:
            why = "which hold no numbers or cannot be read"
            return tables, [*notes, f"passed over {len(passed):,} files, {why}: {listing(passed)}"]
        return tables, [*notes, *(f"passed over: {why}" for why in passed.values())]

    def _batches(self, contents: Contents, side: set[str]) -> tuple[list[Batch], list[str]]:
        """The files in `side` hold settings, which are joined to the results beside them."""
        stacks = [x for x in contents.stacks if not (x.files[0] in side and _is_yaml(x.files[0]))]
        settings = {name: each for name, each in contents.settings.items() if name in side}
        measured: dict[tuple[str, int], list[str]] = defaultdict(list)
        for stack in stacks:
            measured[contents.place(stack.files[0])] += (x for x in stack.files if x not in side)
        stated = {place: settings_by_file(files, settings) for place, files in measured.items()}
        batches, notes = [], []
        for stack in stacks:
            with self._passing_over(contents, *stack.files):
                batch, stops = stack_batch(stack, stated[contents.place(stack.files[0])])
                batches.append(batch)
                notes += stops
        return batches, notes

    def _folder(self, folder: Path, name: PurePosixPath) -> None:
        runs = []

        def skip(path: Path) -> bool:
            if holds_no_results(path) or (len(self.given) > 1 and path.resolve() in self.given):
                return True
            if is_run := (path / LOG).is_file():
                runs.append(path)
            return is_run

        try:
            self.files |= {str(name / x): path for x, path in result_files(folder, skip).items()}
        except InputError as error:
            self.passed[str(folder)] = str(error)
        for path in runs:
            inner = name / path.relative_to(folder).as_posix()
            try:
                self._run(path, inner)
            except InputError as error:
                self.passed[str(inner)] = str(error)

    def _run(self, folder: Path, name: PurePosixPath) -> None:
        from evigraph.snapshots.snapshot import Snapshot

        run = Snapshot(folder)
        if not (executions := run.state.research.evidence):
            why = f"{folder} has no results (`evigraph status {folder}` says why)"
            self.passed[str(name)] = why
        for execution in executions:
            results = Results.decode(run.blobs.get(execution.results))
            own = f"{name}:{execution.id}" if name.parts else str(execution.id)
            self.runs.append(NamedResults(own, results, execution.study.design))

    def _is_given(self, contents: Contents, name: str) -> bool:
        return name in self.files and contents.paths[name] in self.named

    @contextmanager
    def _passing_over(self, contents: Contents, *names: str) -> Iterator[None]:
        """An error becomes a note, unless the user named the file."""
        try:
            yield
        except InputError as error:
            if any(self._is_given(contents, name) for name in names):
                raise
            self.passed |= dict.fromkeys(names, str(error))


def _is_yaml(name: str) -> bool:
    return name.lower().endswith(YAML)


def _is_settings(name: str) -> bool:
    """With no task to name the metrics, only its name says that a file holds none."""
    return _is_yaml(name) or bool(_SETTINGS_FILE.search(name))
