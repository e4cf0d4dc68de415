"""Papers with their results, and edits that make them false or leave them true."""

import json
import tempfile
from pathlib import Path

from evigraph.auditing import audit

STUDIES = sorted(path.parent for path in Path(__file__).parent.parent.glob("studies/*/cases.json"))


class Study:
    def __init__(self, folder):
        self.folder = folder
        self.paper = next(folder.glob("paper.*"))
        self.cases = json.loads((folder / "cases.json").read_text(encoding="utf-8"))

    def audit(self, case=None):
        text = self.paper.read_text(encoding="utf-8")
        if case:
            assert case["old"] in text, case["old"]
            text = text.replace(case["old"], case["new"], 1)
        with tempfile.TemporaryDirectory() as scratch:
            edited = Path(scratch) / self.paper.name
            edited.write_text(text, encoding="utf-8")
            bib = next(self.folder.glob("*.bib"), None)
            return audit(edited, self.folder / "results.csv", bib=bib)
