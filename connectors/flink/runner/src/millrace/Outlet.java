package millrace;

import java.io.IOException;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.apache.flink.api.common.state.CheckpointListener;
import org.apache.flink.configuration.ConfigOption;
import org.apache.flink.runtime.state.FunctionInitializationContext;
import org.apache.flink.runtime.state.FunctionSnapshotContext;
import org.apache.flink.streaming.api.checkpoint.CheckpointedFunction;
import org.apache.flink.streaming.api.functions.sink.legacy.RichSinkFunction;
import org.apache.flink.table.api.TableDescriptor;
import org.apache.flink.table.connector.ChangelogMode;
import org.apache.flink.table.connector.sink.DynamicTableSink;
import org.apache.flink.table.connector.sink.legacy.SinkFunctionProvider;
import org.apache.flink.table.data.RowData;
import org.apache.flink.table.factories.DynamicTableSinkFactory;
import org.apache.flink.table.types.DataType;
import org.apache.flink.types.Row;
import org.apache.flink.types.RowKind;

/** The table through which a query's changes go back to Millrace. */
public final class Outlet implements DynamicTableSinkFactory {
  static TableDescriptor descriptor(Staging staging, String stream) {
    return TableDescriptor.forConnector("millrace").option("folder", staging.folder)
        .option("epoch", Long.toString(staging.epoch)).option("stream", stream).build();
  }

  @Override
  public String factoryIdentifier() {
    return "millrace";
  }

  @Override
  public Set<ConfigOption<?>> requiredOptions() {
    return Set.of();
  }

  @Override
  public Set<ConfigOption<?>> optionalOptions() {
    return Set.of();
  }

  @Override
  public DynamicTableSink createDynamicTableSink(Context context) {
    Map<String, String> options = context.getCatalogTable().getOptions();
    Staging staging = new Staging();
    staging.folder = options.get("folder");
    staging.epoch = Long.parseLong(options.get("epoch"));
    return new Sink(staging, options.get("stream"), context.getPhysicalRowDataType());
  }

  private record Sink(Staging staging, String stream, DataType row) implements DynamicTableSink {
    @Override
    public ChangelogMode getChangelogMode(ChangelogMode offered) {
      return ChangelogMode.all();
    }

    @Override
    public SinkRuntimeProvider getSinkRuntimeProvider(Context context) {
      return SinkFunctionProvider.of(new Writer(staging, stream, context.createDataStructureConverter(row)));
    }

    @Override
    public DynamicTableSink copy() {
      return this;
    }

    @Override
    public String asSummaryString() {
      return stream;
    }
  }

  /** Adds up the changes between checkpoints first, since most of an aggregate's cancel. */
  private static final class Writer extends RichSinkFunction<RowData>
      implements CheckpointedFunction, CheckpointListener {
    private static final int MOST_HELD = 16_384;

    private final Staging staging;
    private final String stream;
    private final DynamicTableSink.DataStructureConverter converter;
    private final Map<List<Object>, Long> changes = new HashMap<>();
    private transient Journal journal;

    Writer(Staging staging, String stream, DynamicTableSink.DataStructureConverter converter) {
      this.staging = staging;
      this.stream = stream;
      this.converter = converter;
    }

    @Override
    public void initializeState(FunctionInitializationContext start) throws Exception {
      staging.manifest();
      converter.open(getRuntimeContext()::getUserCodeClassLoader);
      journal = new Journal(staging, stream, getRuntimeContext(), start);
    }

    @Override
    public void invoke(RowData change, Context context) throws IOException {
      Row row = (Row) converter.toExternal(change);
      Object[] values = new Object[row.getArity()];
      Arrays.setAll(values, row::getField);
      long weight = row.getKind() == RowKind.INSERT || row.getKind() == RowKind.UPDATE_AFTER ? 1 : -1;
      changes.merge(Arrays.asList(values), weight, (a, b) -> a + b == 0 ? null : a + b);
      if (changes.size() >= MOST_HELD) {
        flush();
      }
    }

    private void flush() throws IOException {
      for (Map.Entry<List<Object>, Long> change : changes.entrySet()) {
        journal.add(change.getValue(), change.getKey().toArray());
      }
      changes.clear();
    }

    @Override
    public void snapshotState(FunctionSnapshotContext snapshot) throws Exception {
      if (getRuntimeContext().getTaskInfo().getIndexOfThisSubtask() == 0) {
        staging.manifest(); // A job that has been superseded must complete no more checkpoints.
      }
      flush();
      journal.seal(snapshot.getCheckpointId());
    }

    @Override
    public void notifyCheckpointComplete(long checkpoint) throws IOException {
      journal.announce(checkpoint);
    }

    @Override
    public void close() throws IOException {
      if (journal != null) {
        journal.close();
      }
    }
  }
}
