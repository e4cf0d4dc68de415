"""What the sandbox is asked to run, and the record that it gives back."""

from collections.abc import Sequence
from typing import Literal, NamedTuple

import msgspec

from evigraph_sandbox.installation import Installation

Scalar = str | int | float | bool | None
Reading = Scalar | tuple[float | None, ...]
Watch = Literal["lookups", "writes", "nothing"]
"""Which calls wait for the broker, besides those that it must judge. The first includes the second.

With "nothing", a cell has no /dev/shm of its own.
"""


class Call(msgspec.Struct, frozen=True):
    """Call `run` in a Python file."""

    entry: str
    arguments: dict[str, Scalar]
    optional: dict[str, Scalar] = {}
    """Passed, like `out`, only to a function that names them."""


class Execute(msgspec.Struct, frozen=True):
    """Run a program. Each word is a list of pieces, which the cell's own folder joins."""

    words: tuple[tuple[str, ...], ...]
    metrics_file: tuple[str, ...] | None = None


class Fit(msgspec.Struct, frozen=True):
    """Fit on a table's training rows, and predict its test rows."""

    question: bytes


class Cell(msgspec.Struct, frozen=True):
    name: str
    """The name of its own folder."""
    program: Call | Execute | Fit
    warm_up: bool = False
    """Run twice, and keep the second result."""
    watched: bool = False
    """Note what its processes, in any language, ask for in vain. That slows each `open`."""
    pictures: tuple[str, ...] = ()
    """The image files that it must save."""
    logs: dict[str, str] | None = None
    """Given if its metrics are read from its folder once it has ended: the files to read there."""
    stale: tuple[str, ...] = ()
    """Files of its working folder that it is to write, and that hold the user's earlier values."""


class Limits(msgspec.Struct, frozen=True):
    seconds: float = 600
    memory: int | None = None
    """Bytes. By default, four fifths of the machine's."""
    disk: int | None = None
    """Bytes. By default, half of what is free when the cell starts."""
    output: int = 256 * 2**20
    processes: int = 256


class Grants(msgspec.Struct, frozen=True):
    """What a cell may use besides its interpreter and its files."""

    shared: dict[str, str] = {}
    """Paths that are read in place, by their name in the cell's folder."""
    network: bool = False
    cpus: int = 1
    gpus: tuple[str, ...] = ()

    @property
    def shared_memory(self) -> bool:
        """Whether it gets the machine's /dev/shm, as loaders and GPU libraries need."""
        return self.cpus > 1 or bool(self.gpus)


class StandIn(NamedTuple):
    """A file or folder beside the user's code that the task does not give."""

    mode: int
    size: int
    """For a folder, how many of its entries are not listed."""


class Sought(NamedTuple):
    """Something that a cell asked for in vain."""

    kind: str
    """A "file", "plain file", "program", "repository", "variable" or "module".

    The others say what these depend on: an "import path" that was searched, and an "early import
    path" ahead of the "installed modules".
    """
    name: str


class Split(NamedTuple):
    """How a cell split one data set, as in the event of that name."""

    data: str
    rows: int
    drawn: str
    held_out: float
    folds: int
    is_partition: bool


class Setup(msgspec.Struct, frozen=True):
    """What the cells of one worker have in common."""

    installation: Installation
    tree: str
    """The folder of which each cell gets a copy."""
    executables: tuple[str, ...] = ()
    preload: tuple[str, ...] = ()
    grants: Grants = Grants()
    limits: Limits = Limits()
    landlock: int = 0
    """The version of Landlock to use. With 0, cells are not isolated."""
    withheld: str = ""
    """The folder, outside the run, for the files of a cell that hold a secret."""
    stand_ins: dict[str, StandIn] = {}
    variables: dict[str, str] = {}
    """The user's settings. None is a secret."""
    unset: tuple[str, ...] = ()
    """The names of the variables that are set by hand, and not in a cell."""


class Record(msgspec.Struct, frozen=True):
    result: tuple[dict[str, Reading], ...] | bytes | str
    """The rows returned, the answer to a `Fit`, or why the cell failed."""
    seconds: float
    output: bytes = b""
    denied: tuple[str, ...] = ()
    sought: tuple[Sought, ...] = ()
    unchanged_since: int = 0
    """The result holds while no file that the cell may read has changed since this `time_ns`.

    It is 0 if the result must not be used again.
    """
    splits: tuple[Split, ...] = ()
    missing_data: tuple[str, ...] = ()
    lookups: int = 0
    """How many paths a watched cell looked up."""
    cpu_seconds: float = 0.0
    pictures: dict[str, bytes] = {}
    is_unread: bool = False
    """It ran to its end, and failed only in that its metrics could not be read."""


class SandboxError(Exception):
    """Cells cannot run here, for a cause that is not in their code."""


_REMEDIES = {
    "file": "list it under `inputs` (with `shared: true` if it holds a secret) and start a new run,"
    " or move it away and resume",
    "file elsewhere": "list it under `inputs` (with `shared: true` if it holds a secret), have the"
    " code read it by its bare name, and start a new run; or move it away and resume",
    "repository": "give it with `inputs: [{{path: {first}, shared: true}}]` and start a new run",
    "variable": "list that variable under `env` and start a new run, or unset it and resume",
    "program": "list it under `inputs` with `shared: true` and start a new run",
    "module": "list it under `inputs` (and PYTHONPATH under `env`, if it lies in a subfolder)"
    " and start a new run",
}


def not_given_error(names: Sequence[str], kind: str = "file") -> SandboxError:
    listed = ", ".join(names[:5]).encode(errors="backslashreplace").decode()
    if kind == "file" and names[0].startswith(("../", "~/", "/")):
        kind = "file elsewhere"
    remedy = _REMEDIES[kind].format(first=listed)
    return SandboxError(
        f"a cell looked for {listed}, which it would find when run by hand, but"
        f" which the task does not give it; {remedy}"
    )
