"""Says why a cell failed, in words that are the same on every machine and at every attempt."""

import errno
import os
import re
import signal
from collections.abc import Mapping, Sequence

from evigraph_sandbox.cell import Grants

_LONGEST = 4000
_TRACEBACK = "Traceback (most recent call last):"
_VARYING = {
    r"\x1b\[[\d;]*\w": "",
    r"\b0x[0-9a-fA-F]{6,}": "0x...",
    r"(?<=\$TMPDIR/)(tmp|pymp-|torch-shm-dir-)\w{6,8}": r"\1...",
    r"\b\d{4}[-/]\d\d[-/]\d\d[T ]\d\d:\d\d:\d\d([.,]\d+)?(Z|[+-]\d\d:?\d\d)?": "<time>",
    r"\b\d\d:\d\d:\d\d([.,]\d+)?": "<time>",
    r"(?i)\b(pid(\(s\))?|process)([ =:]+)\d+": r"\1\3<n>",
}
_QUOTATION = re.compile(
    r"""(?P<frame>^  File ".*(\n    .*)*"""
    r"""|'\w+' (parameter|object)|(attribute|argument|named) '[\w.]+')"""
    r"""|(?P<list>\[(?:[^][]|\[[^][]*\])*\])|(?<!\w)'[^'\n]*'|"[^"\n]*["]""",
    re.MULTILINE,
)
_GRANT_FILE = "a cell reads only the files that the task lists under `inputs`"
_GRANT_NETWORK = "`network: true` in the task grants it"
_GRANT_GIT = "`inputs: [{path: .git, shared: true}]` in the task lets it read yours"
_GRANT_WORKERS = "`resources: {cpus: 2}` in the task grants it"


def portable(text: str, places: Mapping[str, str]) -> str:
    """`places` gives a lasting name for each folder that differs between machines."""
    for path in sorted(places, key=len, reverse=True):
        name = places[path]
        text = text.replace(f"{path}/", f"{name}/" if name else "").replace(path, name or ".")
    for pattern, replacement in _VARYING.items():
        text = re.sub(pattern, replacement, text)
    return text


def without_data(error: str, known: str) -> str:
    """Libraries quote the values that they choke on, and a table's rows must reach no model.

    A quotation stays only if it is among the `known` words, or names a parameter.
    """

    def masked(found: re.Match[str]) -> str:
        if found["frame"]:
            return found[0]
        word = found[0][1:-1]
        is_known = not found["list"] and re.search(rf"(?<!\w){re.escape(word)}(?!\w)", known)
        return found[0] if is_known else f"{found[0][0]}...{found[0][-1]}"

    return _QUOTATION.sub(masked, error)


def blames_the_disk(said: str) -> bool:
    """Whether a program has passed on the system's own words for having no room."""
    causes = [*map(os.strerror, (errno.ENOSPC, errno.EDQUOT, errno.EFBIG))]
    return any(cause in said for cause in (*causes, str(signal.strsignal(signal.SIGXFSZ))))


def exit_cause(code: int, stderr: str) -> str:
    if code < 0:
        cause = f"the cell was ended by signal {-code} ({signal.strsignal(-code)})"
    else:
        cause = f"the cell exited with status {code}"
    start = stderr.rfind(_TRACEBACK)
    last = stderr[start:] if start >= 0 else "\n".join(stderr.strip().splitlines()[-5:])
    return f"{cause}\n{last}"


def shortened(error: str) -> str:
    if len(error) <= _LONGEST:
        return error
    return f"{error[: _LONGEST // 4]}\n...\n{error[-3 * _LONGEST // 4 :]}"


def with_remedies(error: str, denied: Sequence[tuple[str, str]], grants: Grants) -> str:
    """Adds what was denied, and the setting that grants it."""
    error = shortened(error.strip())
    remedies = [
        f"{name} was denied: {_GRANT_NETWORK if kind == 'address' else _GRANT_FILE}"
        for kind, name in denied
    ]
    named = {name for _, name in denied}
    for path in re.findall(r"Permission denied: '([^']+)'", error):
        if path.startswith("/dev/shm"):
            remedies.append(f"/dev/shm was denied: {_GRANT_WORKERS}")
        elif path not in named:
            remedies.append(f"{path} was denied: {_GRANT_FILE}, and writes only in its own folders")
    if grants.network and re.search(r"(?s)socket\.socket\(.*Permission denied", error):
        remedies.append(f"a Unix socket was denied: {_GRANT_WORKERS}")
    elif not (grants.network or denied) and re.search(
        r"(?is)(socket|resolve).*(denied|host)", error
    ):
        remedies.append(f"the network was denied: {_GRANT_NETWORK}")
    if not grants.gpus and re.search(
        r"cudaGetDeviceCount|No CUDA GPUs|CUDA_ERROR_NO_DEVICE", error
    ):
        remedies.append("the GPU was denied: `resources: {gpus: 1}` in the task grants one")
    if ".git" not in grants.shared and re.search(
        r"not a git repository|InvalidGitRepository|Command '(\[')?git\b", error
    ):
        remedies.append(f"a cell's folder has no .git: {_GRANT_GIT}")
    if "ModuleNotFoundError" in error:
        remedies.append("`requirements` in the task installs a package; `python` names your own")
    if "environ" in error or "<frozen os>" in error:
        for name in re.findall(r"KeyError: '(\w+)'", error):
            remedies.append(f"{name} is not set in a cell: `env: [{name}]` in the task grants it")
    return "\n".join([error, *dict.fromkeys(remedies)])
