package millrace;

import org.apache.flink.table.annotation.DataTypeHint;
import org.apache.flink.table.annotation.FunctionHint;
import org.apache.flink.table.functions.TableFunction;
import org.apache.flink.types.Row;

/** The windows of a grid that hold a time. NULL and the infinities are each a window of their own. */
@FunctionHint(output = @DataTypeHint("ROW<window_start BIGINT, window_end BIGINT>"))
public final class Windows extends TableFunction<Row> {
  public void eval(Long time, Long slide, Long size, Long offset) {
    if (time == null || !Times.isFinite(time)) {
      collect(Row.of(time, time));
      return;
    }
    for (long start = Times.bin(time, slide, offset); start + size > time; start -= slide) {
      collect(Row.of(start, start + size));
    }
  }
}
