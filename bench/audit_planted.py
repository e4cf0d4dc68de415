"""How many planted faults the audit catches, and how many true rewordings it flags.

    python bench/audit_planted.py [--show] [STUDY ...]

A study is a folder with paper.md or paper.tex, results.csv, cases.json and perhaps refs.bib. Each
case replaces `old` with `new`, which makes the paper false or leaves it true. The default is the
studies in tests/studies, whose text and labels are model-written.
"""

import argparse
import sys
from collections import Counter
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parent.parent))

from tests.support.studies import STUDIES, Study


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("studies", nargs="*", type=Path, default=STUDIES)
    parser.add_argument("--show", action="store_true", help="print each wrong outcome")
    arguments = parser.parse_args()
    for folder in arguments.studies:
        study = Study(folder)
        clean = study.audit()
        totals, flagged = Counter[bool](), Counter[bool]()
        wrong = [f"clean: {f.quote!r}: {f.problem}" for f in clean.findings]
        wrong += [
            f"unverifiable: {u.claim!r} in {u.quote!r}: {u.reason}" for u in clean.unverifiable
        ]
        before = {finding.problem for finding in clean.findings}
        for case in study.cases:
            new = [f.problem for f in study.audit(case).findings if f.problem not in before]
            totals[case["faulty"]] += 1
            flagged[case["faulty"]] += bool(new)
            if bool(new) != case["faulty"]:
                wrong.append(f"{'flagged' if new else 'missed'}: {case['new']!r} {new or ''}")
        print(
            f"{folder.name}: caught {flagged[True]} of {totals[True]} faults; flagged "
            f"{flagged[False]} of {totals[False]} true rewordings; clean paper: "
            f"{len(clean.findings)} findings, {len(clean.matched)} matched, "
            f"{len(clean.unverifiable)} unverifiable"
        )
        for line in wrong if arguments.show else ():
            print(f"  {line}")


if __name__ == "__main__":
    main()
