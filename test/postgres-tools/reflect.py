"""Prints what SQLAlchemy, psycopg and asyncpg say of a database, for comparing two servers."""

import asyncio
import sys

import asyncpg
import psycopg
import sqlalchemy as sa
from psycopg.types import TypeInfo

host, port = sys.argv[1], int(sys.argv[2])

engine = sa.create_engine(sa.URL.create("postgresql+psycopg", host=host, port=port))
inspector = sa.inspect(engine)
print(inspector.get_schema_names(), inspector.get_view_names(), inspector.get_enums())
print(inspector.has_table("kinds"), inspector.has_table("absent"), inspector.has_schema("Back Office"))
for schema in [None, "Back Office"]:
    for table in sorted(inspector.get_table_names(schema)):
        print(table, *inspector.get_columns(table, schema), sep="\n")
        print(inspector.get_pk_constraint(table, schema), inspector.get_foreign_keys(table, schema))
        print(inspector.get_indexes(table, schema), inspector.get_unique_constraints(table, schema))
        print(inspector.get_check_constraints(table, schema), inspector.get_table_comment(table, schema))

kinds = sa.Table("kinds", sa.MetaData(), autoload_with=engine)
with engine.connect() as connection:
    print(connection.execute(sa.select(kinds.c.feeling).where(kinds.c.feeling > "sad")).all())

with psycopg.connect(host=host, port=port) as connection:
    print(TypeInfo.fetch(connection, "timestamptz"), TypeInfo.fetch(connection, "absent"))


async def read_arrays():
    # asyncpg asks the catalog about every array type but text[], and about ranges.
    connection = await asyncpg.connect(host=host, port=port)
    print(await connection.fetchrow("SELECT ARRAY[1, 2], ARRAY[DATE '2025-01-31'], '[1,5)'::int4range"))
    await connection.close()


asyncio.run(read_arrays())
