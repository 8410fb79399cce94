// Prints what PostgreSQL's JDBC driver says of a database, for comparing two servers.
import java.sql.*;

public class Metadata {
  static void print(String title, ResultSet rows) throws SQLException {
    print(title, rows, rows.getMetaData().getColumnCount());
  }

  static void print(String title, ResultSet rows, int columns) throws SQLException {
    System.out.println("== " + title);
    while (rows.next()) {
      for (int i = 1; i <= columns; i++) System.out.print(rows.getString(i) + "|");
      System.out.println();
    }
  }

  public static void main(String[] args) throws SQLException {
    try (Connection connection = DriverManager.getConnection(args[0])) {
      DatabaseMetaData catalog = connection.getMetaData();
      print("catalogs", catalog.getCatalogs());
      print("schemas", catalog.getSchemas());
      print("tables", catalog.getTables(null, null, "%", new String[] {"TABLE", "VIEW"}));
      print("columns", catalog.getColumns(null, "public", "%", "%"));
      print("columns of a schema", catalog.getColumns(null, "Back Office", "%", "%"));
      print("keys", catalog.getPrimaryKeys(null, "public", "kinds"));
      print("keys of two columns", catalog.getPrimaryKeys(null, "Back Office", "Bob's orders"));
      print("row identifier", catalog.getBestRowIdentifier(null, "public", "kinds", 0, true));
      print("imported keys", catalog.getImportedKeys(null, "public", "kinds"));
      // The later columns are sizes.
      print("indexes", catalog.getIndexInfo(null, "Back Office", "Bob's orders", false, true), 10);
      print("functions", catalog.getFunctions(null, "public", "%"));
      print("procedures", catalog.getProcedures(null, "public", "%"));
      print("domains", catalog.getUDTs(null, "public", "%", new int[] {Types.DISTINCT}));
      System.out.println(catalog.getMaxColumnNameLength() + " " + catalog.getDefaultTransactionIsolation());
      try (ResultSet types = catalog.getTypeInfo()) {
        java.util.TreeSet<String> known = new java.util.TreeSet<>();
        while (types.next())
          if (types.getString(1).matches("_?(int4|text|numeric|jsonb|uuid)")) known.add(types.getString(1) + types.getInt(2));
        System.out.println(known);
      }
      try (ResultSet rows = connection.createStatement().executeQuery("SELECT * FROM kinds ORDER BY id")) {
        ResultSetMetaData columns = rows.getMetaData();
        rows.next();
        for (int i = 1; i <= columns.getColumnCount(); i++)
          System.out.println(columns.getColumnName(i) + " " + columns.getColumnType(i) + " " + rows.getObject(i));
      }
    }
  }
}
