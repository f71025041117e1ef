"""Copy a catalog, between any of the two databases."""

import importlib
import pkgutil

from sqlalchemy import Connection, Table, func, select

from runreel.store import catalog as package
from runreel.store.catalog.database import Catalog
from runreel.store.catalog.projects import PROJECTS
from runreel.store.catalog.schema import APPLIED, METADATA

ROWS_AT_ONCE = 2000
# What is true of one place and time only. A session would also outlive the sign-out that came after a backup.
NOT_COPIED = (APPLIED.name, "deployment", "servers", "leases", "sessions", "login_attempts")


def is_empty(catalog: Catalog) -> bool:
    """Whether it has nothing but the default project."""
    with catalog.read() as db:
        counts = (db.scalars(select(func.count()).select_from(table)).one() for table in _tables())
        return sum(counts) <= 1


def copy(source: Catalog, target: Catalog) -> None:
    """Copy `source` as it is at one instant into the empty `target`, in one transaction."""
    with source.read() as origin, target.write() as db:
        on_sqlite = origin.dialect.name == "sqlite"
        origin.exec_driver_sql("BEGIN" if on_sqlite else "SET TRANSACTION ISOLATION LEVEL REPEATABLE READ")
        db.execute(PROJECTS.delete())
        for table in _tables():
            if on_sqlite and db.dialect.name == "sqlite":
                _copy_as_stored(origin, db, table)
            else:
                _copy_converted(origin, db, table)


def _copy_as_stored(origin: Connection, db: Connection, table: Table) -> None:
    """Reading and writing times and JSON would be most of the work, and the audit log only grows."""
    rows, insert = origin.exec_driver_sql(str(select(table).compile(origin))), str(table.insert().compile(db))
    for some in rows.partitions(ROWS_AT_ONCE):
        db.exec_driver_sql(insert, list(map(tuple, some)))


def _copy_converted(origin: Connection, db: Connection, table: Table) -> None:
    rows = origin.execute(select(table).execution_options(yield_per=ROWS_AT_ONCE))
    for some in rows.mappings().partitions():
        db.execute(table.insert(), [dict(row) for row in some])
    if db.dialect.name == "postgresql" and (column := table.autoincrement_column) is not None:
        db.execute(
            select(func.setval(func.pg_get_serial_sequence(table.name, column.name), func.max(column)))
        )


def _tables() -> list[Table]:
    for module in pkgutil.iter_modules(package.__path__):
        importlib.import_module(f"{package.__name__}.{module.name}")
    return [table for table in METADATA.sorted_tables if table.name not in NOT_COPIED]
