"""The variables that a script or a compiled program names.

Nothing outside a process shows which of its variables it reads, so the text has to do.
"""

import functools
import re
from collections.abc import Iterable

_COMMENT = re.compile(r"^[ \t]*(#|//).*|[ \t;](#|//) .*", re.MULTILINE)
_READ = re.compile(
    r"""(?: \$[{(]*[!#]? | \benv[.] | \bprintenv[ ] ) ([A-Za-z_]\w*)
    | ["'{\0] ([A-Z_][A-Z0-9_]+) (?= ["'}\0] (?! \s*: | \]?\s*=[^=] ) )""",
    re.VERBOSE | re.ASCII,
)
"""An expansion, as in `${NAME:-a}`, or a string by itself, as in `getenv("NAME")`."""
_ASSIGNMENT = re.compile(
    r"""\s* (?: (?:export|local|readonly|declare|my|our) \s+ (?:-\w+\s+)? )? (\$?\w+) \s* :?=(?!=)
    | \s* for \s+ (\w+) | .*? \bread \s+ ([\w -]+)""",
    re.VERBOSE | re.ASCII,
)


def without_comments(text: str) -> str:
    return _COMMENT.sub("", text)


def variables_read(scripts: Iterable[str]) -> set[str]:
    """By the scripts of one process, but for those that one of them first sets itself."""
    uses = [*map(_uses, scripts)]
    read = {name for names, _ in uses for name in names}
    return read.difference(*(assigned for _, assigned in uses))


@functools.lru_cache(64)
def _uses(script: str) -> tuple[set[str], set[str]]:
    """Those that it reads, and those that it sets before it reads them."""
    read: set[str] = set()
    assigned: set[str] = set()
    for statement in re.split(r"[;\n]", script):
        target = _ASSIGNMENT.match(statement)
        rest = statement[target.end() :] if target and target[1] else statement
        read.update(map("".join, _READ.findall(rest)))
        if target:
            assigned |= set("".join(target.groups("")).lstrip("$").split()) - read
    return read, assigned
