"""Files that hold logins, and the secrets in them."""

import itertools
import json
import os
import re
from collections.abc import Callable, Iterator
from fnmatch import translate
from pathlib import Path

from evigraph_sandbox.configuration import Section, sections_of
from evigraph_sandbox.scanner import ALLOW, Credential, credentials_in, is_placeholder
from evigraph_sandbox.secret_values import SECRET_NAME

# Files that tools keep logins in, whose passwords may be too plain for a scanner to know.
_CREDENTIALS = """
    .env .env.* *.env .envrc .netrc _netrc .pypirc .npmrc .pgpass .my.cnf .git-credentials .htpasswd
    .ssh .gnupg .aws .azure .kube .docker .kaggle .s3cfg .boto .databrickscfg .cdsapirc .Renviron
    .vault-token .*_history .secrets id_rsa id_dsa id_ecdsa id_ed25519 *key*.pem *.p12 *.pfx *.ppk
    *.jks *.keytab *.kdbx kaggle.json token.json rclone.conf client_secret*.json
    service?account*.json credentials credentials.json credentials.y*ml credentials.toml
    credentials.ini secrets.json secrets.y*ml secrets.toml secrets.ini pgpass.conf *.key
    *api?key*.txt apikey*.txt *_token.txt password.txt
"""
_CREDENTIAL = re.compile("|".join(map(translate, _CREDENTIALS.split())))
_LARGEST, _MOST_LOOKED_AT = 2**16, 2000
_FIELD = re.compile(r"""[^\s:="',{}]{8,}(?=["']?[,}]?\s*$)""", re.MULTILINE)
"""The last of its line."""
_PASSWORD = re.compile(r"pass(word|wd|phrase)$|(db|sql|smtp|ftp|admin|proxy).?(pass|pwd?)$", re.I)
_WORTH_PARSING = re.compile(rb"pass|pw|\W-[pa]", re.IGNORECASE)
_NO_LITERAL = re.compile(
    r"^.{0,3}$|^[%{<*/.~[(?`]|\$[{(]|\w\(.*\)|[A-Z]+(_[A-Z]+)+$"
    r"|^\$+([A-Z\d]+|[A-Za-z]+\d*|\w*_\w*|\d\w)([/.:$]|$)"
)
"""A path, a call or a reference to a variable."""
_LABEL = re.compile(r"[a-z]+(_[a-z]+)*")
_OF_A_SERVICE = re.compile(r"^pass|db|sql|smtp|ftp|admin|proxy|root|user|login|host|server|url")


def holds_logins(name: str, read: Callable[[], bytes]) -> bool:
    """Whether a file or folder of this name is one that tools keep logins in."""
    return bool(_CREDENTIAL.match(name)) and not (name == "token.json" and _is_vocabulary(read()))


def is_credential_file(path: Path) -> bool:
    def read() -> bytes:
        return path.read_bytes() if path.is_file() and os.access(path, os.R_OK) else b""

    # Resolving costs more than all the rest, and only a link or dots give another name.
    real = path.resolve() if path.name in ("", "..") or path.is_symlink() else path
    return any(holds_logins(name, read) for name in {path.name, real.name})


def _is_vocabulary(data: bytes) -> bool:
    """It lists or numbers its tokens, where a login names the one that it has."""
    try:
        parsed = json.loads(data)
    except (ValueError, RecursionError):
        return len(data) > _LARGEST
    if not isinstance(parsed, dict):
        return isinstance(parsed, list)
    named = (value for key, value in parsed.items() if SECRET_NAME.search(key))
    return not any(isinstance(value, str) and value[:1].isalnum() for value in named)


def credentials_of(name: str, data: bytes) -> list[Credential]:
    """What the scanner finds, and the passwords among a configuration file's settings."""
    found = credentials_in(data)
    if name and len(data) <= _LARGEST and _WORTH_PARSING.search(data):
        text = data.decode("utf-8-sig", "replace")
        for section in sections_of(name, text):
            found += (one for setting in _passwords(section) for one in _placed(*setting, text))
    return found


def _passwords(section: Section) -> Iterator[tuple[str, str]]:
    # A vocabulary maps words to numbers, and a translation maps them to capitalised words.
    names = (
        key.lower() for key, value in section.items() if not value.isdigit() and " " not in value
    )
    has_user = any(name.endswith(("user", "username", "login")) for name in names)
    are_labels = len(section) > 1 and not any(re.match("[a-z0-9]", x) for x in section.values())
    # Such as intents and their topics: plain words on both sides, and no word of a service.
    if len(section) > 1 and all(
        _LABEL.fullmatch(key) and _LABEL.fullmatch(value) and not _OF_A_SERVICE.search(key)
        for key, value in section.items()
    ):
        return
    for key, value in section.items():
        is_named = _PASSWORD.search(key) or (has_user and key.lower() in ("pass", "pwd", "pw"))
        # A number or a phrase is a password only in a login.
        is_odd = value.isdigit() or bool(re.search(r"\s", value))
        is_word = (is_odd and not has_user) or (are_labels and (is_odd or value.isalpha()))
        if is_named and not is_word and _is_literal(value):
            yield key, value


def _is_literal(value: str) -> bool:
    is_switch = value.lower() in ("true", "false", "none", "null")
    return not (is_switch or _NO_LITERAL.search(value) or is_placeholder(value))


def _placed(key: str, value: str, text: str) -> list[Credential]:
    """Parsers keep neither places nor comments."""
    lines = [(number, line) for number, line in enumerate(text.split("\n"), 1) if value in line]
    own = [x for x in lines if key.lower() in x[1].lower()] or lines or [(1, "")]
    return [Credential("password", n, value.encode()) for n, line in own if ALLOW not in line]


def secrets_in(shared: Path) -> list[str]:
    """Of a file, or of the credential files at the top of a folder, which may be vast."""
    if shared.is_dir():
        paths = itertools.islice(shared.glob("*"), _MOST_LOOKED_AT)
        inside = (path for path in paths if is_credential_file(shared) or is_credential_file(path))
        return [secret for path in inside if path.is_file() for secret in secrets_in(path)]
    if not shared.is_file() or shared.stat().st_size > _LARGEST:
        return []
    data = shared.read_bytes()
    found = [os.fsdecode(one.value) for one in credentials_of(shared.name, data)]
    if is_credential_file(shared) and not found:
        return _FIELD.findall(os.fsdecode(data))
    return found
