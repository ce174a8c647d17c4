package millrace;

import org.apache.flink.table.annotation.DataTypeHint;
import org.apache.flink.table.annotation.InputGroup;
import org.apache.flink.table.functions.TableFunction;

/** Gives one row for any value. A join with it changes nothing, but Flink's planner moves nothing across it. */
public final class Once extends TableFunction<Boolean> {
  public void eval(@DataTypeHint(inputGroup = InputGroup.ANY) Object value) {
    collect(true);
  }
}
