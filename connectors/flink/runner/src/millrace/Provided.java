package millrace;

import org.apache.flink.table.functions.TableFunction;

/** Gives one row if a condition holds. A join with it is a filter that Flink's planner cannot move or merge. */
public final class Provided extends TableFunction<Boolean> {
  public void eval(Boolean condition) {
    if (Boolean.TRUE.equals(condition)) {
      collect(true);
    }
  }
}
