package millrace;

import java.util.Arrays;
import java.util.Comparator;
import java.util.Set;
import java.util.TreeSet;
import org.apache.flink.api.common.typeinfo.TypeInformation;
import org.apache.flink.api.common.typeinfo.Types;
import org.apache.flink.api.dag.Transformation;
import org.apache.flink.streaming.api.datastream.DataStream;
import org.apache.flink.streaming.api.environment.StreamExecutionEnvironment;
import org.apache.flink.table.api.DataTypes;
import org.apache.flink.table.api.Schema;
import org.apache.flink.table.api.Table;
import org.apache.flink.table.api.bridge.java.StreamStatementSet;
import org.apache.flink.table.api.bridge.java.StreamTableEnvironment;
import org.apache.flink.table.connector.ChangelogMode;
import org.apache.flink.types.Row;

/** Runs the Flink SQL of one view between the inputs and the outputs that Millrace shares with it. */
public final class Runner {
  private final StreamExecutionEnvironment streams = StreamExecutionEnvironment.getExecutionEnvironment();
  private final StreamTableEnvironment tables = StreamTableEnvironment.create(streams);
  private final Job job;

  private Runner(Job job) {
    this.job = job;
  }

  public static void main(String[] arguments) throws Exception {
    new Runner(Job.parse(arguments[0])).run();
  }

  private void run() throws Exception {
    tables.getConfig().set("table.local-time-zone", "UTC");
    // What an output of changes and one of failures both read is then computed once.
    tables.getConfig().set("table.optimizer.reuse-optimize-block-with-digest-enabled", "true");
    Routine.registerAll(tables, Integers.class, Floats.class, Numerics.class, Texts.class, Times.class);
    tables.createTemporarySystemFunction("mr_exact_sum", ExactSum.class);
    tables.createTemporarySystemFunction("mr_windows", Windows.class);
    tables.createTemporarySystemFunction("mr_provided", Provided.class);
    tables.createTemporarySystemFunction("mr_series", Series.class);
    tables.createTemporarySystemFunction("mr_once", Once.class);
    for (int place = 0; place < job.script.inputs.size(); place++) {
      Job.Input input = job.script.inputs.get(place);
      DataStream<Row> rows = read(input, place);
      streams.addOperator(rows.getTransformation()); // Millrace awaits its reports even if no query needs its rows.
      tables.createTemporaryView(input.name, tableOf(input, rows));
    }
    for (Job.Step step : job.script.steps) {
      tables.createTemporaryView(step.name, tables.sqlQuery(step.query));
    }
    StreamStatementSet inserts = tables.createStatementSet();
    for (Job.Step output : job.script.outputs) {
      inserts.addInsert(Outlet.descriptor(job.staging, output.name), tables.sqlQuery(output.query));
    }
    inserts.attachAsDataStream();
    nameOperators();
    streams.executeAsync(job.name);
  }

  private DataStream<Row> read(Job.Input input, int place) {
    TypeInformation<Row> row = Types.ROW_NAMED(
        input.columns.stream().map(column -> column.name).toArray(String[]::new),
        input.columns.stream().map(Runner::typeOf).toArray(TypeInformation<?>[]::new));
    return switch (input.reader) {
      case "files" -> streams.addSource(new FileFeed(job.staging, input, place), input.name, row);
      // One task reads the log in order, and a row goes where its retraction will.
      case "relay" -> streams.addSource(new RelayFeed(job.staging, input, place), input.name, row).setParallelism(1)
          .partitionCustom((Integer hash, int tasks) -> Math.floorMod(hash, tasks), Runner::hashOfValues)
          .map(same -> same, row);
      default -> {
        tables.createTemporarySystemFunction(input.name + "_time", new TopicFeed.EventTime(input));
        tables.executeSql(input.table);
        yield tables.toDataStream(tables.from(input.name + "_records"))
            .keyBy(record -> (Integer) record.getField("partition"), Types.INT)
            .process(new TopicFeed(job.staging, input, place), row);
      }
    };
  }

  private static Integer hashOfValues(Row row) {
    Object[] values = new Object[row.getArity()];
    Arrays.setAll(values, row::getField);
    return Arrays.hashCode(values) * 0x9e3779b1 >>> 8;
  }

  private static TypeInformation<?> typeOf(Job.Column column) {
    return switch (column.type) {
      case "int2", "int4", "int8", "date", "timestamp", "timestamptz" -> Types.LONG;
      case "float8" -> Types.DOUBLE;
      case "bool" -> Types.BOOLEAN;
      default -> Types.STRING;
    };
  }

  private Table tableOf(Job.Input input, DataStream<Row> rows) {
    Schema.Builder schema = Schema.newBuilder();
    if (input.isClocked()) {
      schema.columnByMetadata("row_time", DataTypes.TIMESTAMP_LTZ(3), "rowtime")
          .watermark("row_time", "SOURCE_WATERMARK()");
    }
    return tables.fromChangelogStream(
        rows, schema.build(), input.retracts ? ChangelogMode.all() : ChangelogMode.insertOnly());
  }

  /** Flink's own names depend on how operators are chained, which another parallelism can change. */
  private void nameOperators() {
    Set<Transformation<?>> all = new TreeSet<>(Comparator.comparing(Transformation::getId));
    streams.getTransformations().forEach(last -> all.addAll(last.getTransitivePredecessors()));
    int place = 0;
    for (Transformation<?> operator : all) {
      operator.setUid("operator-" + place++);
    }
  }
}
