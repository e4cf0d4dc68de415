"""Which of the shell's variables the user's own code gets without a grant."""

import shutil
from collections.abc import Collection, Mapping
from fnmatch import fnmatchcase

from evigraph_sandbox.installation import INHERITED
from evigraph_sandbox.secret_values import may_be_secret, secrets_of

_OURS = " ".join((*INHERITED, "HOME TMPDIR PWD PYTHONPATH EVIGRAPH_*"))
_OF_THE_SESSION = """
    _ SHLVL OLDPWD SSH_* TMUX TMUX_PANE STY WINDOWID GPG_TTY DBUS_SESSION_BUS_ADDRESS VSCODE_*
    TERM_SESSION_ID XDG_SESSION_ID GNOME_TERMINAL_*
"""
"""They differ from one terminal to the next. Like the clock, they are no input."""
_SET_BY_AN_IMPORT = " KMP_DUPLICATE_LIB_OK KMP_INIT_AT_FORK"
"""scikit-learn sets them in whatever process imports it, the caller's too, to let OpenMP start."""
_OF_THE_MACHINE = """
    USER USERNAME LOGNAME HOST HOSTNAME SHELL TMP TEMP EDITOR PAGER TERM TERM_* COLORTERM NO_COLOR
    COLUMNS LINES DISPLAY WAYLAND_DISPLAY LANG LANGUAGE LC_* TZ XDG_* VIRTUAL_ENV CONDA_PREFIX
    CONDA_DEFAULT_ENV SLURM_JOB_ID
"""
"""They say where a program runs, and not what it is to do."""


def _is_among(name: str, kinds: str) -> bool:
    return any(fnmatchcase(name, kind) for kind in kinds.split())


def _is_out_of_reach(name: str, value: str) -> bool:
    """A library that is told of a place such as HF_HOME fails there, and works without it."""
    return (
        value.startswith(("/", "~/"))
        and not (value.startswith("/usr/") or name.endswith("PATH") or shutil.which(value))
        and not _is_among(name, _OF_THE_MACHINE + _OF_THE_SESSION)
    )


def settings_in(shell: Mapping[str, str]) -> dict[str, str]:
    """All but what may be a secret, and the places that a cell cannot reach."""
    return {
        name: value
        for name, value in sorted(shell.items())
        if not (_is_among(name, _OURS) or secrets_of(name, value) or _is_out_of_reach(name, value))
        and (_is_among(name, _OF_THE_MACHINE) or not may_be_secret(value))
    }


def of_the_machine(variables: Mapping[str, str]) -> dict[str, str]:
    """What a model's change to the user's code may see."""
    return {name: value for name, value in variables.items() if _is_among(name, _OF_THE_MACHINE)}


def withheld(shell: Mapping[str, str], given: Collection[str]) -> frozenset[str]:
    """A cell that asks for one of these would not do what it does by hand."""
    return frozenset(name for name in shell if name not in given and not _is_among(name, _OURS))


def lasting(variables: Mapping[str, str]) -> dict[str, str]:
    """Those that count as a cell's inputs."""
    passing = _OF_THE_SESSION + _SET_BY_AN_IMPORT
    return {name: x for name, x in variables.items() if not _is_among(name, passing)}
