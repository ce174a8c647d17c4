package millrace;

import java.io.IOException;
import org.apache.flink.api.common.state.CheckpointListener;
import org.apache.flink.api.common.state.ListState;
import org.apache.flink.api.common.state.ListStateDescriptor;
import org.apache.flink.api.common.typeutils.base.array.LongPrimitiveArraySerializer;
import org.apache.flink.runtime.state.FunctionInitializationContext;
import org.apache.flink.runtime.state.FunctionSnapshotContext;
import org.apache.flink.streaming.api.checkpoint.CheckpointedFunction;
import org.apache.flink.streaming.api.functions.source.legacy.RichParallelSourceFunction;
import org.apache.flink.streaming.api.watermark.Watermark;
import org.apache.flink.types.Row;

/** An input that reads what the manifest offers, and reports how far it had got at each checkpoint. */
abstract class Feed extends RichParallelSourceFunction<Row> implements CheckpointedFunction, CheckpointListener {
  private static final long POLL_MILLIS = 100;

  final Staging staging;
  final Job.Input input;
  final int place;
  transient Journal journal;
  transient SourceContext<Row> out;
  private transient ListState<long[]> positions;
  volatile boolean isCancelled;

  Feed(Staging staging, Job.Input input, int place) {
    this.staging = staging;
    this.input = input;
    this.place = place;
  }

  /** Reads for a short while, and reports whether there was anything. */
  abstract boolean read(Staging.Supply supply) throws IOException;

  /** Is given the positions of all the input's tasks. */
  abstract void restore(long[] position);

  abstract void save(ListState<long[]> positions) throws Exception;

  @Override
  public void run(SourceContext<Row> context) throws Exception {
    out = context;
    while (!isCancelled) {
      if (!read(staging.manifest().inputs.get(place))) {
        Thread.sleep(POLL_MILLIS);
      }
    }
  }

  void emit(Row row) {
    if (input.isClocked()) {
      out.collectWithTimestamp(row, input.rowTime((Long) row.getField(input.time)));
    } else {
      out.collect(row);
    }
  }

  void pass(long watermark) {
    if (input.isClocked() && watermark != Long.MIN_VALUE) {
      out.emitWatermark(new Watermark(input.flinkWatermark(watermark)));
    }
  }

  @Override
  public void initializeState(FunctionInitializationContext start) throws Exception {
    journal = new Journal(staging, Integer.toString(place), getRuntimeContext(), start);
    positions = start.getOperatorStateStore()
        .getUnionListState(new ListStateDescriptor<>("positions", LongPrimitiveArraySerializer.INSTANCE));
    positions.get().forEach(this::restore);
  }

  @Override
  public void snapshotState(FunctionSnapshotContext snapshot) throws Exception {
    positions.clear();
    save(positions);
    journal.seal(snapshot.getCheckpointId());
  }

  @Override
  public void notifyCheckpointComplete(long checkpoint) throws IOException {
    journal.announce(checkpoint);
  }

  @Override
  public void cancel() {
    isCancelled = true;
  }

  @Override
  public void close() throws IOException {
    if (journal != null) {
      journal.close();
    }
  }
}
