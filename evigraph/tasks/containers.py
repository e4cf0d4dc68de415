"""Files that hold others: a ZIP archive, and an SQLite database as the folder that it implies."""

import io
import sqlite3
import sys
from collections import defaultdict
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path

from evigraph.tasks.files import MEGABYTE, read_bytes
from evigraph.tasks.formats import MOST_BYTES
from evigraph.tasks.nested_json import Row
from evigraph_events.errors import InputError

if sys.version_info >= (3, 14):
    import zipfile

    from compression.zstd import ZstdError
else:
    from backports.zstd import ZstdError, zipfile

ARCHIVES = (".eval",)
DATABASES = (".db", ".sqlite", ".sqlite3")


def archive_members(path: Path) -> Iterator[tuple[str, bytes]]:
    try:
        with zipfile.ZipFile(io.BytesIO(read_bytes(path, MOST_BYTES))) as archive:
            if (size := sum(part.file_size for part in archive.infolist())) > 2 * MOST_BYTES:
                raise InputError(f"{path} unpacks to {size // MEGABYTE:,} MB; export its scores")
            # An archive that was appended to has a name twice, and the later one counts.
            for name in dict.fromkeys(archive.namelist()):
                yield name, archive.read(name)
    except (zipfile.BadZipFile, ZstdError, NotImplementedError) as error:
        raise InputError(f"{path} is not an archive that can be read: {error}") from None


def database_members(path: Path) -> dict[tuple[str, str], list[Row]]:
    """Rows by folder and table. A row that others refer to has a folder, which holds them too."""
    members: dict[tuple[str, str], list[Row]] = defaultdict(list)
    try:
        with closing(sqlite3.connect(f"{path.absolute().as_uri()}?mode=ro", uri=True)) as base:
            base.row_factory = sqlite3.Row
            listed = base.execute("select name from sqlite_master where type = 'table'")
            parents = {
                table: base.execute("select * from pragma_foreign_key_list(?)", [table]).fetchall()
                for (table,) in listed.fetchall()
            }
            referred = {key["table"]: key["to"] for keys in parents.values() for key in keys}
            for table, keys in parents.items():
                owner, column = (keys[0]["table"], keys[0]["from"]) if keys else (table, None)
                if table in referred:
                    owner, column = table, referred[table] or _primary_key(base, table)
                quoted = table.replace('"', '""')
                for row in map(dict, base.execute(f'select * from "{quoted}"')):
                    # SQLite has no NaN, so trackers store a zero and a flag.
                    if row.pop("is_nan", False):
                        row["value"] = float("nan")
                    members[f"{owner}/{row.pop(column, '')}", table].append(row)
    except sqlite3.Error as error:
        raise InputError(f"{path} is not an SQLite database that can be read: {error}") from None
    return members


def _primary_key(base: sqlite3.Connection, table: str) -> str | None:
    keys = base.execute("select name from pragma_table_info(?) where pk", [table])
    return next((name for (name,) in keys), None)
