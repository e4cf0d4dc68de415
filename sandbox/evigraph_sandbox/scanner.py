"""Finds credentials in text with Kingfisher. It only matches: nothing is sent to a provider."""

import re
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

if TYPE_CHECKING:
    from kingfisher_sdk import Finding, Scanner

ALLOW = "gitleaks:allow"
"""The usual mark of a line whose key is no secret."""

_LARGEST_PROSE = 2**20
_PUNCTUATION = re.compile(rb"[.,?)](?=[\s.,]|$)")
# What documentation or a schema writes for a password, and our own mark for one.
_PLACEHOLDER = re.compile(
    r"(my_?)?(pass(word|wd)?|pwd?|secret|token)|guest|postgres|change_?me|string|required|\[.*\]"
    r"|.*((?-i:[Yy]our|YOUR|xxxx|XXXX)|example|placeholder).*",
    re.IGNORECASE,
)
_LABEL = re.compile(r"[^\d!@#$%^&*]+|.*[^ -~].*")
_DIGEST = re.compile(r"[0-9a-f-]+", re.IGNORECASE)
_OF_A_LOGIN = "api access auth secret private license token bearer login username environ getenv"


class Credential(NamedTuple):
    kind: str
    line: int
    value: bytes


@cache
def scanner() -> "Scanner":
    from kingfisher_sdk import DetectionPolicy, Rules, Scanner

    rules = Rules([Path(__file__).with_name("scanner_rules.yaml")])
    return Scanner(rules, base64=False, policy=DetectionPolicy(ignore_comments=[ALLOW]))


def credentials_in(data: bytes) -> list[Credential]:
    findings = scanner().scan(data)
    # The rules are for code, and miss a key that ends a clause.
    if len(data) <= _LARGEST_PROSE:
        findings += scanner().scan(_PUNCTUATION.sub(b" ", data))
    found = (
        Credential(one.rule_id.partition(".")[2], one.location["line"], one.secret.encode())
        for one in findings
        if one.visible and not _is_doubtful(one, data)
    )
    return list(dict.fromkeys(found))


def is_placeholder(value: str) -> bool:
    return bool(_PLACEHOLDER.fullmatch(value))


def _is_doubtful(found: "Finding", data: bytes) -> bool:
    # A real key of a known format is long enough to spell `your` by chance.
    if len(found.secret) < 100 and is_placeholder(found.secret):
        return True
    start = found.location["start_offset"]
    if not data.startswith(found.secret.encode(), start):
        return False  # The scanner decoded UTF-16.
    before = data[max(start - 80, 0) : start].decode(errors="replace")
    if found.rule_id == "evigraph.password":
        # In a mapping of code, a plain word is a label or a type.
        return before.rstrip("\\\"' ").endswith(":") and bool(_LABEL.fullmatch(found.secret))
    if found.rule_id == "evigraph.named-key" and _DIGEST.fullmatch(found.secret):
        # Caches and tables have such keys too, so its statement must say what it opens.
        words = re.findall(r"[A-Z]?[a-z]+|[A-Z]+", re.split(r"(?<![,(\r])\r?\n", before)[-1])
        return _vouching_words().isdisjoint(word.lower().removesuffix("key") for word in words)
    return False


@cache
def _vouching_words() -> frozenset[str]:
    """With the providers that the scanner knows, whose rules are named after them."""
    rules = (rule["id"].partition(".")[2] for rule in scanner().rules.metadata())
    return frozenset([*(rule.partition("-")[0] for rule in rules), "kaggle", *_OF_A_LOGIN.split()])
