"""pyarrow's Flight server over DuckDB. A ticket is SQL, so a query is one call, and C++ streams its result."""

import json
import sys
import threading
from pathlib import Path

import duckdb
from pyarrow import flight

database = duckdb.connect()
for file in Path(sys.argv[1]).glob("*.parquet"):
    database.read_parquet(str(file)).create_view(file.stem)
connections = threading.local()
BATCH_ROWS = 8192  # About 1 MiB of lineitem, as in Ferry's batches.


def connection():
    if not hasattr(connections, "own"):
        connections.own = database.cursor()
    return connections.own


class Server(flight.FlightServerBase):
    def do_get(self, context, ticket):
        return flight.RecordBatchStream(connection().execute(ticket.ticket.decode()).to_arrow_reader(BATCH_ROWS))

    def do_exchange(self, context, descriptor, reader, writer):
        """DuckDB scans the caller's stream as the table `sent`, while it arrives."""
        with database.cursor() as own:
            result = own.register("sent", reader.to_reader()).execute(descriptor.command.decode()).to_arrow_table()
        writer.begin(result.schema)
        writer.write_table(result)


server = Server("grpc://127.0.0.1:0")
sys.stdin.readline()
print(json.dumps({"port": server.port}), flush=True)
sys.stdin.read()
