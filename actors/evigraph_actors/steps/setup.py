"""Work that all cells share. It is done once for a run, and its files are recorded."""

from msgspec.structs import replace

from evigraph_actors.turn import Turn
from evigraph_actors.workbench.shell import Shell, run_shell
from evigraph_events.messages import listing
from evigraph_events.study import Code, Command, Study
from evigraph_events.values import content_hash


def prepared(turn: Turn, study: Study) -> tuple[Study, str]:
    """The study with the files that its set-up saves, and why it has none if that failed."""
    source = study.source
    if not isinstance(source, Code | Command) or not (setup := source.setup):
        return study, ""
    shell = Shell(
        "setup",
        [setup.command],
        {name: source.files[name] for name in setup.files},
        replace(study.runtime, prepared={}),
        "model" if study.is_model_written else "user",
    )
    name = content_hash(shell.as_study(turn))
    if name not in turn.research.prepared:
        (ran,) = run_shell(turn, f"setup.{name[:12]}", shell)
        fault = f"failed: {ran.output.strip()}" if ran.exit else "saved no file in its folder"
        return study, f"the set-up `{setup.command}` {fault}"
    saved = turn.research.prepared[name]
    if changed := [x for x in saved if x in source.files or x in study.runtime.inputs]:
        return study, f"the set-up changed {listing(changed)}; it must save new files only"
    return replace(study, runtime=replace(study.runtime, prepared=saved)), ""
