package millrace;

import java.util.stream.LongStream;
import org.apache.flink.table.functions.TableFunction;

/** generate_series of integers. */
public final class Series extends TableFunction<Long> {
  public void eval(Long first, Long last) {
    if (first != null && last != null) {
      LongStream.rangeClosed(first, last).forEach(this::collect);
    }
  }
}
