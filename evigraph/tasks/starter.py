"""The task file that `evigraph init` writes."""

from importlib.resources import files


def starter_text() -> str:
    return files("evigraph.tasks").joinpath("starter.yaml").read_text(encoding="utf-8")
