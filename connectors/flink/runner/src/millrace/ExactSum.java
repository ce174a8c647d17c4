package millrace;

import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.apache.flink.table.functions.AggregateFunction;

/** The sum of numerics. Its scale is the greatest of those that remain, so a removed value leaves no trace. */
public final class ExactSum extends AggregateFunction<String, ExactSum.Total> {
  private static final List<String> SPECIALS = List.of("NaN", "Infinity", "-Infinity");

  public static final class Total {
    public String finite = "0";
    /** Counts the finite values by their scales, and each of the SPECIALS under the complement of its index. */
    public Map<Integer, Long> counts = new HashMap<>();
  }

  @Override
  public Total createAccumulator() {
    return new Total();
  }

  public void accumulate(Total total, String value) {
    add(total, value, 1);
  }

  public void retract(Total total, String value) {
    add(total, value, -1);
  }

  public void merge(Total total, Iterable<Total> others) {
    for (Total other : others) {
      total.finite = Numerics.sum(total.finite, other.finite);
      other.counts.forEach((key, count) -> count(total, key, count));
    }
  }

  private static void add(Total total, String value, long weight) {
    if (value != null && Numerics.isFinite(value)) {
      total.finite = Numerics.sum(total.finite, weight > 0 ? value : Numerics.negateNumeric(value));
      count(total, Numerics.scale(value), weight);
    } else if (value != null) {
      count(total, ~SPECIALS.indexOf(value), weight);
    }
  }

  private static void count(Total total, int key, long weight) {
    total.counts.merge(key, weight, (a, b) -> a + b == 0 ? null : a + b);
  }

  @Override
  public String getValue(Total total) {
    if (total.counts.isEmpty()) {
      return null;
    }
    String sum = Numerics.roundNumeric(total.finite, Math.max(Collections.max(total.counts.keySet()), 0));
    for (int key : total.counts.keySet()) {
      sum = key < 0 ? Numerics.sum(sum, SPECIALS.get(~key)) : sum;
    }
    return sum;
  }
}
