"""What the audit finds in papers by research agents, with and without aliases.

    python bench/audit_agent_papers.py FOLDER [--show]

Each subfolder holds a paper, its result files, and an errors.json with the quotes that are wrong
and those that are right. An error is found when a finding's quote covers it.
"""

import argparse
import json
import shutil
import tempfile
from collections import Counter
from pathlib import Path

from evigraph.auditing import audit

# What an author would pass as --alias, from the notes that come with each paper's results.
ALIASES = {
    "grid_based_noise_adaptation": {
        "Baseline DDPM": "run_0",
        "Single-scale Grid": "run_1",
        "Multi-scale Grid": "run_3",
        "Multi-scale + L1 Reg": "run_4",
        "multi-scale grid with L1 regularization": "run_4",
        "multi-scale grid approach with L1 regularization": "run_4",
        "multi-scale grid-based noise adaptation": "run_4",
        "our full model": "run_4",
    },
    "adaptive_dual_scale_denoising": {"Baseline": "run_0", "our final model": "run_5"},
    "rl_lr_adaptation": {"Baseline": "run_0", "Q-learning": "run_1"},
}


def covers(outcomes, quote: str) -> bool:
    wanted = " ".join(quote.split())
    quotes = (" ".join(outcome.quote.split()) for outcome in outcomes)
    return any(wanted in each or (len(each) > 20 and each in wanted) for each in quotes)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--show", action="store_true", help="print each error that is not found")
    arguments = parser.parse_args()
    for listing in sorted(arguments.folder.glob("*/errors.json")):
        known, name = json.loads(listing.read_text()), listing.parent.name
        with tempfile.TemporaryDirectory() as scratch:
            copy = Path(scratch) / name
            shutil.copytree(listing.parent, copy, ignore=shutil.ignore_patterns("errors.json"))
            for label, aliases in (("without", {}), ("with", ALIASES.get(name, {}))):
                report = audit(copy / known["paper"], copy, aliases=aliases)
                fates = {
                    (quote := error["quote"]): "found"
                    if covers(report.findings, quote)
                    else "unverifiable"
                    if covers(report.unverifiable, quote)
                    else "missed"
                    for error in known["errors"]
                }
                counts = Counter(fates.values())
                correct = known["correct"] + known.get("correct_setup", [])
                # A row may hold right and wrong cells, so a lone number must be the one named.
                flagged = [
                    quote
                    for quote in correct
                    for finding in report.findings
                    if covers([finding], quote) and (" " in quote or quote in finding.problem)
                ]
                print(
                    f"{name}, {label} aliases: found {counts['found']}, unverifiable "
                    f"{counts['unverifiable']}, missed {counts['missed']}; flagged {len(flagged)} "
                    f"of {len(correct)} correct quotes; {len(report.findings)} findings in all"
                )
                for quote, fate in fates.items() if arguments.show else ():
                    if fate != "found":
                        print(f"  {fate}: {quote}")


if __name__ == "__main__":
    main()
