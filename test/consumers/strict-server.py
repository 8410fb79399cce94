"""Acero behind the example server, with the habits of other Flight SQL servers: `strict-server.py FOLDER CODEC`.

It compresses all that it sends, runs one statement at a time, finds columns by position and takes requests to cancel.
A transaction sees the tables as they were at its start, and is aborted by a dropped answer. It has no handshake,
wants the password with each call, and quotes a wrong one.
"""

import base64
import os
import sys
import threading
from pathlib import Path

import pyarrow as pa
from pyarrow import flight, substrait

sys.path.insert(0, str(Path(__file__).parents[2] / "examples"))
import substrait_server as example
from flight_sql import fields, packed

OPTIONS = pa.ipc.IpcWriteOptions(compression=sys.argv[2])


class Login(flight.ServerMiddlewareFactory):
    def start_call(self, info, headers):
        [given] = headers["authorization"]
        if given != "Basic " + base64.b64encode(b"ann:right").decode():
            raise flight.FlightServerError(f"cannot parse {given}")


def sql_info():
    """Transactions, and cancelling."""
    children = [pa.array([1], pa.int32()), pa.array([True])]
    values = pa.UnionArray.from_dense(pa.array([0, 1], pa.int8()), pa.array([0, 0], pa.int32()), children)
    return pa.table({"info_name": pa.array([8, 9], pa.uint32()), "value": values})


class Server(example.Server):
    running, transactions = threading.Lock(), {}

    def __init__(self, folder):
        self.engine, self.folder, self.loading, self.versions = example.Acero, folder, threading.Lock(), None
        flight.FlightServerBase.__init__(self, "grpc://127.0.0.1:0", middleware={"login": Login()})

    def do_get(self, context, ticket):
        self.load()
        command = fields(ticket.ticket)
        if not command[1].endswith(b"SubstraitPlan"):
            table = sql_info() if command[1].endswith(b"SqlInfo") else example.listing(self.tables)
            return flight.RecordBatchStream(table, options=OPTIONS)
        statement = fields(command[2])
        tables = self.transactions[statement[2]] if 2 in statement else self.tables
        by_position = lambda names, schema: tables[names[-1]].rename_columns(schema.names)
        table = substrait.run_query(fields(statement[1])[1], table_provider=by_position, use_threads=False).read_all()

        def batches():
            with self.running:
                try:
                    yield from table.to_batches()
                except GeneratorExit:
                    self.transactions.pop(statement.get(2), None)

        return flight.GeneratorStream(table.schema, batches(), options=OPTIONS)

    def do_action(self, context, action):
        body = action.body.to_pybytes()
        if action.type == "BeginTransaction":
            self.load()
            name = os.urandom(4).hex().encode()
            self.transactions[name] = self.tables
            return [packed("ActionBeginTransactionResult", name)]
        if action.type == "EndTransaction" and body.endswith(b"\x10\x02"):
            self.transactions.pop(body[-10:-2], None)
            print(f"rolled back, with {len(self.transactions)} left", file=sys.stderr, flush=True)
        if action.type == "CancelFlightInfo" and b"SubstraitPlan" in body:
            print("cancelled a plan", file=sys.stderr, flush=True)
        return []


server = Server(Path(sys.argv[1]))
print(f"listening on 127.0.0.1:{server.port}", file=sys.stderr, flush=True)
server.serve()
