"""The kinds of issue that an inspection finds, in a reader's words."""

import re
from typing import get_args

from evigraph_events.graph.inspection import IssueType

ISSUE_NAMES = {kind: kind.replace("_", " ").lower() for kind in get_args(IssueType)}
# "Unsupported" would be read as a verdict on the hypothesis.
ISSUE_NAMES["UNSUPPORTED_CLAIM"] = "a claim that differs from its finding"
_KIND = re.compile("|".join(ISSUE_NAMES))


def with_issue_names(text: str) -> str:
    return _KIND.sub(lambda kind: ISSUE_NAMES[kind[0]], text)
