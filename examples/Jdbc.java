// Lists the demo's tables, and streams a prepared query, with PostgreSQL's JDBC driver.
//
//   java -cp postgresql.jar examples/Jdbc.java jdbc:postgresql://localhost:7342/ferry
//
// The port is a service's --pg-port. A server that asks for a token gets it from ?password= in the URL.
import java.math.BigDecimal;
import java.sql.*;

public class Jdbc {
  public static void main(String[] args) throws SQLException {
    try (Connection ferry = DriverManager.getConnection(args[0])) {
      DatabaseMetaData catalog = ferry.getMetaData();
      try (ResultSet tables = catalog.getTables(null, "public", "%", new String[] {"TABLE"})) {
        while (tables.next()) {
          String table = tables.getString("TABLE_NAME");
          System.out.print(table + ":");
          try (ResultSet columns = catalog.getColumns(null, "public", table, "%")) {
            while (columns.next())
              System.out.printf(" %s %s", columns.getString("COLUMN_NAME"), columns.getString("TYPE_NAME"));
          }
          System.out.println();
        }
      }

      // The driver fetches in parts only within a transaction.
      ferry.setAutoCommit(false);
      String query = "SELECT amount FROM sales JOIN products ON product = name WHERE price > ? AND category = ?";
      try (PreparedStatement statement = ferry.prepareStatement(query)) {
        statement.setFetchSize(100);
        statement.setBigDecimal(1, new BigDecimal("100"));
        for (String category : new String[] {"books", "garden", "kitchen", "tools", "toys"}) {
          statement.setString(2, category);
          BigDecimal revenue = BigDecimal.ZERO;
          try (ResultSet rows = statement.executeQuery()) {
            while (rows.next()) revenue = revenue.add(rows.getBigDecimal("amount"));
          }
          System.out.println(category + " " + revenue);
        }
      }
      ferry.commit();
    }
  }
}
