"""What a backup holds. It is a gzipped tar: this description, then each table, then the folders."""

from datetime import datetime
from typing import Literal

from pydantic import BaseModel

DESCRIPTION = "opc-backup.json"
TABLES = "tables/"
# The folders of OPC_HOME that hold data. The rest is locks and pipes.
FOLDERS = ("workspaces", "programs", "mcp")


class TableContents(BaseModel):
    columns: list[str]
    rows: int


class Contents(BaseModel):
    format: Literal[1] = 1
    taken_at: datetime
    migrations: list[tuple[str, str]]
    tables: dict[str, TableContents]
    # The secret key, and then any earlier ones that are still in use.
    keys: list[str]

    @property
    def rows(self) -> int:
        return sum(table.rows for table in self.tables.values())
