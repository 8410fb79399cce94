"""pyarrow's Flight client. A job names a port, and Ferry's `request`, a Flight SQL `statement` or the peer's `sql`."""

import base64
import functools
import json
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import flight

sys.path.append(str(Path(__file__).parents[2] / "examples"))
from flight_sql import command  # noqa: E402


@functools.cache
def connect(port, number):
    own_connection = [("grpc.use_local_subchannel_pool", 1)]
    return flight.connect(f"grpc://127.0.0.1:{port}", generic_options=own_connection)


@functools.cache
def table_in(path):
    with pa.OSFile(path) as file:
        return pa.ipc.open_stream(file).read_all()


def exchange(client, descriptor, upload):
    writer, reader = client.do_exchange(descriptor)
    if upload:
        table = table_in(upload["path"])
        if "name" in upload:
            writer.write_metadata(json.dumps({"name": upload["name"]}).encode())
        writer.begin(table.schema)
        writer.write_table(table)
    writer.done_writing()
    table = reader.read_all()
    writer.close()
    return table


def caller(job, number=0):
    client, upload = connect(job["port"], number), job.get("upload")
    if upload:
        table_in(upload["path"])
    if "statement" in job:
        descriptor = command("CommandStatementQuery", job["statement"].encode())
        return lambda: client.do_get(client.get_flight_info(descriptor).endpoints[0].ticket).read_all()
    if "sql" in job and not upload:
        ticket = flight.Ticket(job["sql"].encode())
        return lambda: client.do_get(ticket).read_all()
    sent = job["sql"].encode() if "sql" in job else base64.b64decode(job["request"])
    descriptor = flight.FlightDescriptor.for_command(sent)
    return lambda: exchange(client, descriptor, upload)


def fingerprint(table):
    """One row that depends on every column."""

    def total(column):
        if pa.types.is_string(column.type):
            return pc.sum(pc.binary_length(column))
        return pc.sum(column.cast(pa.int32()) if pa.types.is_date(column.type) else column)

    return [table.num_rows] + [str(total(column).as_py()) for column in table.columns]


def rows_of(table):
    return list(zip(*(column.to_pylist() for column in table.columns)))


def now():
    """Milliseconds on a clock that all processes share."""
    return time.monotonic() * 1000


def once(job):
    call = caller(job)
    start = now()
    table = call()
    ms = now() - start
    rows = rows_of(table) if "upload" in job else [fingerprint(table)]
    return {"start": start, "ms": ms, "rows": rows, "bytes": table.nbytes}


def repeat(job):
    def one_client(number):
        call, calls = caller(job, number), []
        for _ in range(job["calls"]):
            start = now()
            table = call()
            calls.append((start, now() - start, table))
        return calls

    start = now()
    with ThreadPoolExecutor(job["clients"]) as pool:
        starts, times, tables = zip(*(call for calls in pool.map(one_client, range(job["clients"])) for call in calls))
    ms = now() - start
    assert all(table.equals(tables[0]) for table in tables), "the calls gave different rows"
    return {"ms": ms, "starts": starts, "times": times, "rows": rows_of(tables[0])}


for line in sys.stdin:
    job = json.loads(line)
    print(json.dumps(repeat(job) if "calls" in job else once(job), default=str), flush=True)
