"""Ranks the demo's categories in each region, with Ibis's PostgreSQL back end.

    python examples/ibis_postgres.py localhost 7342

The port is a service's --pg-port. A server that asks for a token gets the one in PGPASSWORD.
"""

import sys

import ibis
from ibis import _

host, port = sys.argv[1:]
ferry = ibis.postgres.connect(host=host, port=int(port))
print("tables:", *sorted(ferry.list_tables()))

sales, products = ferry.table("sales"), ferry.table("products")
ranked = (
    sales.filter(_.price > 100)
    .join(products, sales.product == products.name)
    .group_by("region", "category")
    .aggregate(revenue=_.amount.sum())
    .mutate(place=ibis.rank().over(group_by="region", order_by=_.revenue.desc()) + 1)
    .order_by("region", "place", "category")
)
print(ranked.execute().to_string(index=False))
