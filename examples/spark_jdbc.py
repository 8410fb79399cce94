"""Reads the demo's sales into Spark through JDBC. Spark sends the filter to Ferry.

    python examples/spark_jdbc.py jdbc:postgresql://localhost:7342/ferry postgresql.jar

The port is a service's --pg-port. A server that asks for a token gets it from ?password=… in the URL.
"""

import sys

from pyspark.sql import SparkSession

url, driver = sys.argv[1:]
spark = (
    SparkSession.builder.master("local[1]")
    .config("spark.driver.extraClassPath", driver)
    .config("spark.driver.host", "127.0.0.1")
    .config("spark.ui.enabled", False)
    .getOrCreate()
)

sales = spark.read.jdbc(url, "sales")
print(sales.schema.simpleString())
sales.where("price > 100").groupBy("region").sum("amount").orderBy("region").show()
spark.stop()
