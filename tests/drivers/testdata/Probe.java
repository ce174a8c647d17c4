import java.sql.*;
import java.util.*;

public class Probe {
    static void print(String title, ResultSet rows, String... columns) throws SQLException {
        while (rows.next()) {
            List<String> cells = new ArrayList<>();
            for (String column : columns) cells.add(rows.getString(column));
            System.out.println(title + " " + cells);
        }
    }

    static void describe(DatabaseMetaData meta) throws SQLException {
        System.out.println(meta.getDatabaseMajorVersion() + " " + meta.getMaxColumnsInIndex() + " " + meta.getUserName());
        print("schema", meta.getSchemas(null, "public"), "TABLE_SCHEM");
        String[] kinds = {"TABLE", "VIEW", "MATERIALIZED VIEW", "SEQUENCE", "INDEX"};
        print("table", meta.getTables(null, "public", "%", kinds), "TABLE_NAME", "TABLE_TYPE", "REMARKS");
        for (String relation : List.of("kept", "plain", "sample", "part")) {
            print("column", meta.getColumns(null, "public", relation, "%"), "COLUMN_NAME", "DATA_TYPE", "TYPE_NAME",
                "COLUMN_SIZE", "DECIMAL_DIGITS", "IS_NULLABLE", "COLUMN_DEF", "REMARKS", "ORDINAL_POSITION", "IS_AUTOINCREMENT");
        }
        print("key", meta.getPrimaryKeys(null, "public", "part"), "COLUMN_NAME", "PK_NAME");
        print("reference", meta.getImportedKeys(null, "public", "part"), "FKCOLUMN_NAME", "PKTABLE_NAME", "DELETE_RULE");
        print("index", meta.getIndexInfo(null, "public", "sample", false, true), "INDEX_NAME", "COLUMN_NAME", "ASC_OR_DESC");
        print("privilege", meta.getTablePrivileges(null, "public", "kept"), "PRIVILEGE");
        print("best", meta.getBestRowIdentifier(null, "public", "sample", 0, true), "COLUMN_NAME");
        Set<String> types = new TreeSet<>();
        for (ResultSet rows = meta.getTypeInfo(); rows.next(); ) types.add(rows.getString("TYPE_NAME"));
        System.out.println(types.containsAll(List.of("int4", "_text", "mood")) + " " + meta.getSQLKeywords().contains("vacuum"));
    }

    static void copy(Connection db) throws SQLException {
        // After five uses the driver names the statement, and asks for binary values.
        PreparedStatement read = db.prepareStatement("SELECT * FROM kept WHERE id >= ? ORDER BY id");
        read.setInt(1, 0);
        for (int i = 0; i < 6; i++) read.executeQuery().close();
        ResultSet rows = read.executeQuery();
        ResultSetMetaData shape = rows.getMetaData();
        int width = shape.getColumnCount();
        PreparedStatement write = db.prepareStatement("INSERT INTO copy VALUES (?" + ", ?".repeat(width - 1) + ")");
        while (rows.next()) {
            for (int i = 1; i <= width; i++) {
                System.out.println(shape.getTableName(i) + " " + shape.getColumnTypeName(i) + " " + shape.isNullable(i) + " "
                    + (shape.getColumnType(i) == Types.BINARY ? Arrays.toString(rows.getBytes(i)) : rows.getObject(i)));
                if (shape.getColumnTypeName(i).equals("mood")) write.setObject(i, rows.getObject(i), Types.OTHER);
                else write.setObject(i, rows.getObject(i));
            }
            write.addBatch();
        }
        System.out.println(Arrays.toString(write.executeBatch()));
    }

    static void page(Connection db) throws SQLException {
        db.setAutoCommit(false);
        PreparedStatement insert = db.prepareStatement("INSERT INTO part (n) VALUES (?)", Statement.RETURN_GENERATED_KEYS);
        for (int n = 1; n <= 250; n++) {
            insert.setInt(1, n);
            insert.addBatch();
        }
        insert.executeBatch();
        ResultSet keys = insert.getGeneratedKeys();
        keys.next();
        Statement query = db.createStatement();
        query.setFetchSize(40);
        long sum = 0;
        for (ResultSet rows = query.executeQuery("SELECT n FROM part"); rows.next(); ) sum += rows.getInt(1);
        System.out.println(keys.getInt("n") + " " + sum);
        db.rollback();
    }

    public static void main(String[] arguments) throws SQLException {
        Map<String, String> env = System.getenv();
        String url = "jdbc:postgresql://127.0.0.1:" + env.get("PGPORT") + "/" + env.get("PGDATABASE");
        try (Connection db = DriverManager.getConnection(url, env.get("PGUSER"), env.get("PGPASSWORD"))) {
            describe(db.getMetaData());
            copy(db);
            page(db);
        }
    }
}
