"""Fetches all rows of a query with psycopg. Answers each line of JSON with the time and a digest of the rows."""
import gc
import json
import sys
import time

import psycopg

# Collecting among a million new rows would take longer than receiving them, and hide any difference.
gc.disable()

for line in sys.stdin:
    job = json.loads(line)
    with psycopg.connect(job["url"], autocommit=True) as connection:
        start = time.perf_counter()
        rows = connection.cursor(binary=job["binary"]).execute(job["sql"]).fetchall()
        ms = 1000 * (time.perf_counter() - start)
    # The sum does not depend on the order of the rows. One process reads both servers, so its hashes agree.
    digest = sum(map(hash, rows))
    print(json.dumps({"ms": ms, "rows": [[len(rows), f"digest {digest}"]]}), flush=True)
    del rows
