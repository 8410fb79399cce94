CREATE TYPE mood AS ENUM ('sad', 'it''s fine', 'glad');
CREATE TABLE kinds (
  id integer PRIMARY KEY, flag boolean NOT NULL, small smallint, big bigint, single real, wide double precision,
  price numeric(10, 2), exact numeric, note text, code varchar(12), free varchar, fixed char(3), raw bytea, day date,
  clock time, moment timestamp, instant timestamptz, span interval, token uuid, doc jsonb, plain json, address inet,
  counts integer[], words text[], period daterange, "Odd ""Name""" text, feeling mood, feelings mood[]
);
INSERT INTO kinds VALUES (
  1, true, 2, 3, 4.5, 6.5, 7.25, 8.125, 'it''s', 'abc', 'def', 'gh', NULL, '2025-01-31', '12:30', '2025-01-31 12:30',
  '2025-01-31 12:30Z', '1 day', '00000000-0000-0000-0000-000000000001', '{"a": 1}', '[1]', '10.0.0.1', '{1,2}', '{a,b}',
  '[2025-01-01,2025-02-01)', 'odd', 'glad', NULL
);
CREATE SCHEMA "Back Office";
CREATE TABLE "Back Office"."Bob's orders" (region text, "No." bigint, total numeric(12, 2), PRIMARY KEY ("No.", region));
CREATE TABLE products AS
  SELECT 'product ' || id AS name, (ARRAY['books', 'garden', 'kitchen', 'tools', 'toys'])[id % 5 + 1] AS category
  FROM generate_series(0, 49) AS id;
ALTER SCHEMA public OWNER TO ferry;
