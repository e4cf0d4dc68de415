"""Keeps a cell's files that hold a secret outside the run, unchanged and under their own names."""

import os
from pathlib import Path

from evigraph_sandbox.archives import pieces
from evigraph_sandbox.credential_files import credentials_of
from evigraph_sandbox.output import LOG, open_log
from evigraph_sandbox.private_files import move, place_of
from evigraph_sandbox.redaction import Redaction


def withhold(out: Path, private: Path, redaction: Redaction) -> bool:
    """Whether any was moved. Where the match may be chance, a link stays in the file's place."""
    place, notes = place_of(out, private), []
    for path in sorted(out.rglob("*")):
        if not os.path.lexists(path):
            continue  # It went with its folder.
        found = redaction.found_in(os.fsencode(path.name))
        is_suspect = False
        if not path.is_symlink() and path.is_file() and path.stat().st_size:
            path.chmod(path.stat().st_mode | 0o400)
            with path.open("rb") as file:
                for piece in pieces(file, path.name):
                    found += redaction.found_in(piece.data)
                    if path != out / LOG and not is_suspect:
                        is_suspect = bool(credentials_of(piece.names[-1], piece.data))
        if found or is_suspect:
            private.mkdir(0o700, parents=True, exist_ok=True)
            move(path, kept := place / path.relative_to(out))
            if all(secret.is_ordinary for secret in found) and path != out / LOG:
                path.symlink_to(kept)
            name = redaction.text(str(path.relative_to(out)))
            notes.append(f"[{name} holds a secret, and is kept unchanged in {place}]\n")
    if notes:
        with open_log(out) as log:
            log.write(os.fsencode("".join(notes)))
    return bool(notes)
