"""What ran in a study's cells, without the data that it ran on."""

import json
import re
from typing import assert_never

import msgspec

from evigraph.viewer.texts import Text, Texts
from evigraph_events.edits import Files, patch
from evigraph_events.messages import series
from evigraph_events.repository import SHOWN
from evigraph_events.study import Code, Command, Joined, Study, Supplied, Table, Variant

# A repository holds data beside its code, so a file is shown only if it is known to be code.
_SOURCE = re.compile(
    r".*\.(pyx?|sh|r|jl|m?js|ts|cc?|h|[ch]pp|cu|rs|go|java|scala|lua|rb|pl|m|f90|stan)", re.I
)


class SourceFile(msgspec.Struct, frozen=True):
    name: str
    text: Text


class Patched(msgspec.Struct, frozen=True):
    """How the files of one level of `condition` differ from the others."""

    by_model: bool
    changed: list[str]
    """Every file that it adds, changes or removes, whether or not it is shown."""
    files: list[SourceFile]
    diff: Text


class Program(msgspec.Struct, frozen=True):
    account: str
    files: list[SourceFile] = []
    command: str = ""
    recipes: dict[str, str] = {}
    """For a table, what each level of `condition` fits."""
    variants: dict[str, Patched] = {}
    setup: str = ""


def program_of(study: Study, texts: Texts) -> Program:
    match source := study.source:
        case Code(entry, files, author):
            origin = "written by a model" if author == "model" else "given with the task"
            account = f"Each cell called run() in {entry}, {origin}."
            return _of_files(source, account, {entry: files[entry], **files}, texts)
        case Command(template, files):
            named = {name: blob for name, blob in files.items() if name in template}
            account = "Each cell ran this command in a copy of the project."
            return _of_files(source, account, named | files, texts)
        case Table():
            from evigraph_actors.studies.table.conditions import protocol

            recipes = {level: _readable(recipe) for level, recipe in source.recipes.items()}
            return Program(protocol(source, study.design), recipes=recipes)
        case Supplied(name):
            return Program(f"No code ran here: these results were read from {name}.")
        case Joined(executions):
            return Program(f"No code ran for it: these are the cells of {series(executions)}.")
        case _:
            assert_never(source)


def _of_files(source: Code | Command, account: str, files: Files, texts: Texts) -> Program:
    variants = {level: _patched(each, files, texts) for level, each in source.variants.items()}
    return Program(
        account,
        _sources(files, texts),
        source.template if isinstance(source, Command) else "",
        variants={level: patched for level, patched in variants.items() if patched.changed},
        setup=source.setup.command if source.setup else "",
    )


def _patched(variant: Variant, baseline: Files, texts: Texts) -> Patched:
    """Its diff has settings too, since a round may change nothing else."""
    before, after = (
        {name: x for name, x in files.items() if _SOURCE.fullmatch(name) or name.endswith(SHOWN)}
        for files in (baseline, variant.over(baseline))
    )
    diff = texts.hold(patch(before, after, texts.blobs).decode(errors="replace"), "code")
    return Patched(variant.by_model, list(variant.files), _sources(variant.over({}), texts), diff)


def _sources(files: Files, texts: Texts) -> list[SourceFile]:
    return [
        SourceFile(n, texts.add(blob, "code")) for n, blob in files.items() if _SOURCE.fullmatch(n)
    ]


def _readable(recipe: str) -> str:
    from evigraph_sandbox.tables.recipes import Built, decode

    decoded = decode(recipe)
    return decoded.code if isinstance(decoded, Built) else json.dumps(json.loads(recipe), indent=2)
