"""requirements.txt: what the task requires and the exported code imports, as it ran."""

import re
import sys
from collections.abc import Iterable, Mapping, Sequence
from importlib.metadata import packages_distributions

from evigraph_analysis.python_imports import imports, libraries
from evigraph_events.blobs import Blobs
from evigraph_events.effects import Environment
from evigraph_events.research import Execution
from evigraph_events.study import Code, Command


def requirements(
    executions: Sequence[Execution], scripts: Mapping[str, bytes], blobs: Blobs
) -> bytes:
    """`scripts` are the modules that the export adds."""
    homes = packages_distributions()
    outside = {name.partition(".")[0] for text in scripts.values() for _, name in imports(text)}
    outside -= {path.partition("/")[0] for path in scripts}

    def packages(modules: Iterable[str]) -> set[str]:
        tops = (name.partition(".")[0] for name in modules)
        found = (package for top in tops for package in homes.get(top, [top]))
        return {re.sub(r"[_.]+", "-", name).lower() for name in found}

    added = packages(outside - sys.stdlib_module_names)
    versions: dict[str, dict[str, None]] = {name: {} for name in added}
    stated: dict[str, None] = {}
    for execution in executions:
        source, runtime, wanted = execution.study.source, execution.study.runtime, set(added)
        stated |= dict.fromkeys(runtime.requirements)
        if isinstance(source, Code | Command):
            for files in (source.files, *(x.over(source.files) for x in source.variants.values())):
                wanted |= packages(libraries(runtime.inputs | files, blobs))
        for blob in execution.environments[:1]:
            installed = blobs.value(blob, Environment).packages
            for name in wanted & installed.keys():
                versions.setdefault(name, {})[installed[name]] = None
    pins = (_pin(name, list(versions[name])) for name in sorted(versions))
    return "".join(f"{line}\n" for line in (*stated, *pins)).encode()


def _pin(name: str, versions: list[str]) -> str:
    """pip takes one version of a package, and PyPI has no local builds such as 2.5.1+cpu."""
    if not versions:
        return name
    public = versions[0].partition("+")[0]
    return f"{name}=={public}" + f"  # ran as {' and '.join(versions)}" * (versions != [public])
