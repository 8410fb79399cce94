"""Gives a Delta table a random history: delta-history.py FOLDER SEED STEPS [--wait]

After each step it writes what deltalake reads to FOLDER/after_STEP.arrows and prints the step. With --wait it then waits
for a line. The table is FOLDER/t, and nothing but local paths is ever named.
"""

import os
import random
import sys
from contextlib import suppress
from datetime import date, datetime, timedelta, timezone
from decimal import Decimal

import pyarrow as pa
from deltalake import DeltaTable, write_deltalake
from deltalake.exceptions import DeltaError

folder, seed, steps = sys.argv[1], int(sys.argv[2]), int(sys.argv[3])
waits = "--wait" in sys.argv
path = f"{folder}/t"
rng = random.Random(seed)
NOON = datetime(2024, 3, 10, 12)


def one_of(*values):
    return lambda: rng.choice(values)


COLUMNS = {
    "region": (pa.string(), one_of("eu", "a b", "x=y/z", "100%", "it's", "é")),
    "day": (pa.date32(), lambda: date(2024, 1, rng.randint(1, 3))),
    "flag": (pa.bool_(), one_of(True, False)),
    "small": (pa.int16(), lambda: rng.randint(-2, 2)),
    "big": (pa.int64(), lambda: 2**62 + rng.randint(0, 3)),
    "ratio": (pa.float64(), one_of(0.1, -1.5, 7.0, float("nan"), float("inf"))),
    "single": (pa.float32(), one_of(0.1, 2.7, float("nan"))),
    "amount": (pa.decimal128(30, 2), lambda: Decimal(12345678901234567890 + rng.randint(0, 3)).scaleb(-2)),
    "text": (pa.string(), lambda: "p" * rng.choice([0, 70]) + rng.choice(["a", "z", "\uffff", "😀"])),
    "moment": (pa.timestamp("us", "UTC"), lambda: NOON.replace(tzinfo=timezone.utc, microsecond=rng.choice([1, 999]))),
    "local": (pa.timestamp("us"), lambda: NOON + timedelta(microseconds=rng.choice([0, 1500]))),
    "point": (pa.struct([("x", pa.int32()), ("tags", pa.list_(pa.string()))]), lambda: {"x": rng.randint(0, 9), "tags": ["t"]}),
    "pairs": (pa.map_(pa.string(), pa.int32()), lambda: [("k", rng.randint(0, 9))]),
}
PARTITIONINGS = [[], ["region"], ["day", "flag"], ["small"], ["moment"]]
columns = dict(COLUMNS)
next_id = 0


def rows(ids=None):
    global next_id
    if ids is None:
        ids = list(range(next_id, next_id + rng.randint(1, 6)))
        next_id += len(ids)
    arrays = {"id": pa.array(ids, pa.int64())}
    for name, (kind, make) in columns.items():
        arrays[name] = pa.array([None if rng.random() < 0.15 else make() for _ in ids], kind)
    return pa.table(arrays)


def some_rows():
    return f"id % {rng.randint(2, 4)} = {rng.randint(0, 1)}"


def append(table):
    write_deltalake(table, rows(), mode="append", schema_mode="merge")


def overwrite(table):
    write_deltalake(table, rows(), mode="overwrite", schema_mode="merge")


def delete(table):
    table.delete(some_rows())


def update(table):
    table.update(updates={"small": "1", "text": "'updated'"}, predicate=some_rows())


def merge(table):
    source = pa.concat_tables([rows(rng.sample(range(next_id), min(3, next_id))), rows()])
    source = source.select([field.name for field in table.schema().fields])
    merger = table.merge(source, "old.id = new.id", source_alias="new", target_alias="old")
    merger.when_matched_update_all().when_not_matched_insert_all().execute()


def compact(table):
    table.optimize.compact()


def restore(table):
    if table.version() > restorable:
        table.restore(rng.randint(restorable, table.version() - 1), protocol_downgrade_allowed=True)


def add_column(table):
    columns[f"added{len(columns)}"] = rng.choice(list(COLUMNS.values())[:6])
    append(table)


def repartition(table):
    """An overwrite must keep the partitions, so the table is replaced, which leaves a version without rows."""
    partitions = rng.choice(PARTITIONINGS)
    DeltaTable.create(path, rows().schema, mode="overwrite", partition_by=partitions, configuration=configuration)


def checkpoint(table):
    table.create_checkpoint()


def compact_log(table):
    if table.version() > restorable:
        table.compact_logs(restorable, table.version())


def clean_up(table):
    """A reader of an old snapshot may lose its files to this, so it runs only while none is at work."""
    global restorable
    table.create_checkpoint()
    if waits:
        # deltalake 1.5 cannot vacuum a file whose partition value is NULL.
        with suppress(DeltaError):
            table.vacuum(retention_hours=0, enforce_retention_duration=False, dry_run=False)
        table.cleanup_metadata()
        restorable = table.version()


restorable = 0
OPERATIONS = [append] * 4 + [overwrite, delete, update, merge, compact, restore, add_column, repartition]
OPERATIONS += [checkpoint, compact_log, clean_up]
configuration = {"delta.logRetentionDuration": "interval 0 seconds", "delta.enableExpiredLogCleanup": "false"}
deck = []
for step in range(steps):
    if step == 0:
        name = "create"
        write_deltalake(path, rows(), partition_by=PARTITIONINGS[seed % len(PARTITIONINGS)], configuration=configuration)
    else:
        deck = deck or rng.sample(OPERATIONS, len(OPERATIONS))
        operation = deck.pop()
        name = operation.__name__
        operation(DeltaTable(path))
    read = DeltaTable(path).to_pyarrow_table()
    with pa.ipc.new_stream(f"{folder}/after_{step}.arrows", read.schema) as writer:
        writer.write_table(read)
    print(step, name, flush=True)
    if waits:
        sys.stdin.readline()

# pyarrow's threads may still hold deltalake's Python files. One that frees them while Python shuts down aborts the process.
os._exit(0)
