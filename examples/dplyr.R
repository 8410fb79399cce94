# Ranks the demo's categories in each region, with dplyr through dbplyr.
#
#   Rscript examples/dplyr.R localhost 7342
#
# The port is a service's --pg-port. A server that asks for a token gets the one in PGPASSWORD.
library(dplyr, warn.conflicts = FALSE)

address <- commandArgs(trailingOnly = TRUE)
ferry <- DBI::dbConnect(RPostgreSQL::PostgreSQL(), host = address[1], port = address[2])
cat("tables:", sort(DBI::dbListTables(ferry)), "\n")
cat("sales:", DBI::dbListFields(ferry, "sales"), "\n")

tbl(ferry, "sales") |>
  filter(price > 100) |>
  inner_join(tbl(ferry, "products"), by = c(product = "name")) |>
  group_by(region, category) |>
  summarise(revenue = sum(amount, na.rm = TRUE), .groups = "drop_last") |>
  mutate(place = min_rank(-revenue)) |>
  arrange(region, place, category) |>
  collect() |>
  write.csv(row.names = FALSE)

invisible(DBI::dbDisconnect(ferry))
