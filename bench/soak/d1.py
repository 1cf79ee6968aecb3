"""d1.py DATA_FOLDER down|up: hides D1's tables from outside, so that every query fails, or puts them back."""

import sqlite3
import sys
from pathlib import Path

HIDDEN = "hidden_"
folder, wanted = sys.argv[1:]
[path] = [file for file in Path(folder, "state", "d1").rglob("*.sqlite") if file.stem != "metadata"]
db = sqlite3.connect(path, timeout=30, isolation_level=None)
db.execute("BEGIN IMMEDIATE")
for (name,) in db.execute("SELECT name FROM sqlite_master WHERE type = 'table'").fetchall():
    # The record of migrations stays, so that the server can start during an outage.
    if not name.startswith(("_", "sqlite_", "d1_")):
        renamed = HIDDEN + name if wanted == "down" else name.removeprefix(HIDDEN)
        db.execute(f'ALTER TABLE "{name}" RENAME TO "{renamed}"')
db.execute("COMMIT")
db.close()
