"""The words of a text that carry its meaning."""

import re
import unicodedata

_FILLERS = """a an and are as at be by can do does for from how in is it its not of on or than that
the this to using versus via vs what when whether which why with"""
STOP_WORDS = frozenset(_FILLERS.split())


def terms(text: str) -> list[str]:
    """The words to search for. They hold none of the services' operators."""
    found = re.findall(r"[^\W_]+", unicodedata.normalize("NFC", text.lower()))
    return list(dict.fromkeys(word for word in found if word not in STOP_WORDS))
