package millrace;

import java.io.IOException;
import java.time.Instant;
import org.apache.flink.api.common.state.CheckpointListener;
import org.apache.flink.api.common.state.ValueState;
import org.apache.flink.api.common.state.ValueStateDescriptor;
import org.apache.flink.api.common.typeinfo.Types;
import org.apache.flink.runtime.state.FunctionInitializationContext;
import org.apache.flink.runtime.state.FunctionSnapshotContext;
import org.apache.flink.streaming.api.checkpoint.CheckpointedFunction;
import org.apache.flink.streaming.api.functions.KeyedProcessFunction;
import org.apache.flink.table.annotation.DataTypeHint;
import org.apache.flink.table.functions.ScalarFunction;
import org.apache.flink.types.Row;
import org.apache.flink.util.Collector;

/** Decodes the messages that Flink's Kafka connector has read, and judges lateness in each partition's own order. */
final class TopicFeed extends KeyedProcessFunction<Integer, Row, Row>
    implements CheckpointedFunction, CheckpointListener {
  private final Staging staging;
  private final Job.Input input;
  private final int place;
  private transient Journal journal;
  private transient Judge judge;
  private transient ValueState<Long> watermark;

  TopicFeed(Staging staging, Job.Input input, int place) {
    this.staging = staging;
    this.input = input;
    this.place = place;
  }

  @Override
  public void initializeState(FunctionInitializationContext start) throws Exception {
    journal = new Journal(staging, Integer.toString(place), getRuntimeContext(), start);
    judge = new Judge(input, journal);
    watermark = start.getKeyedStateStore().getState(new ValueStateDescriptor<>("watermark", Types.LONG));
  }

  @Override
  public void processElement(Row record, Context context, Collector<Row> out) throws IOException {
    byte[] payload = record.getFieldAs("payload");
    if (payload == null) {
      return;
    }
    long own = watermark.value() == null ? Long.MIN_VALUE : watermark.value();
    long shared = context.timerService().currentWatermark();
    long floor = input.isClocked() && shared > 0 ? (shared + 1 - input.shift) * 1000 : Long.MIN_VALUE;
    Row row = judge.admit(payload, 0, payload.length, own, floor,
        () -> record.getField("topic") + "/" + record.getField("partition") + "@" + record.getField("offset"));
    if (judge.implied > own) {
      watermark.update(judge.implied);
    }
    if (row != null) {
      out.collect(row);
    }
  }

  @Override
  public void snapshotState(FunctionSnapshotContext snapshot) throws Exception {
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

  /** Finds a message's time inside the connector, which keeps a watermark for each partition. */
  public static final class EventTime extends ScalarFunction {
    /** The time of a message that has none, which must not be NULL and must move no watermark. */
    private static final Instant LONG_AGO = Instant.EPOCH;

    private final Job.Input input;
    private transient JsonLine line;

    EventTime(Job.Input input) {
      this.input = input;
    }

    public @DataTypeHint("TIMESTAMP_LTZ(3)") Instant eval(byte[] payload) {
      if (line == null) {
        line = new JsonLine(input);
      }
      return payload != null && line.read(payload, 0, payload.length) && line.values[input.time] instanceof Long time
          ? Instant.ofEpochMilli(input.rowTime(time)) : LONG_AGO;
    }
  }
}
