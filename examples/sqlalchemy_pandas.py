"""Reflects the demo's tables with SQLAlchemy, and reads a join of them into pandas.

    python examples/sqlalchemy_pandas.py localhost 7342

The port is a service's --pg-port. A server that asks for a token gets the one in PGPASSWORD.
"""

import sys

import pandas as pd
import sqlalchemy as sa

host, port = sys.argv[1:]
engine = sa.create_engine(sa.URL.create("postgresql+psycopg", host=host, port=int(port)))

metadata = sa.MetaData()
metadata.reflect(engine)
for table in metadata.sorted_tables:
    print(table.name, ", ".join(f"{column.name} {column.type}" for column in table.columns), sep=": ")

sales, products = metadata.tables["sales"], metadata.tables["products"]
revenue = (
    sa.select(products.c.category, sa.func.sum(sales.c.amount).label("revenue"))
    .join_from(sales, products, sales.c.product == products.c.name)
    .where(sales.c.price > 100)
    .group_by(products.c.category)
    .order_by(sa.desc("revenue"))
)
print(pd.read_sql(revenue, engine).to_string(index=False))
print(pd.read_sql_table("products", engine).sort_values("name").head(3).to_string(index=False))
