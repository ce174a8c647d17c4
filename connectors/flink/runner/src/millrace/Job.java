package millrace;

import java.io.IOException;
import java.io.Serializable;
import java.util.List;
import org.apache.flink.shaded.jackson2.com.fasterxml.jackson.databind.DeserializationFeature;
import org.apache.flink.shaded.jackson2.com.fasterxml.jackson.databind.ObjectMapper;

/** The runner's one argument. The Go types that are marshalled to it describe the fields. */
public final class Job {
  static final ObjectMapper JSON = new ObjectMapper().disable(DeserializationFeature.FAIL_ON_UNKNOWN_PROPERTIES);

  public String name;
  public Staging staging;
  public Script script;

  static Job parse(String text) throws IOException {
    return JSON.readValue(text, Job.class);
  }

  public static final class Script {
    public List<Input> inputs = List.of();
    public List<Step> steps = List.of();
    public List<Step> outputs = List.of();
  }

  public static final class Step {
    public String name;
    public String query;
  }

  public static final class Input implements Serializable {
    public String name;
    public String reader;
    public String table;
    public boolean retracts;
    public List<Column> columns = List.of();
    public List<String> keys = List.of();
    public int time;
    public long delay;
    public long slack;
    public long shift;

    /** Reports whether windows wait for the input's watermark. */
    boolean isClocked() {
      return slack > 0;
    }

    /** Turns a watermark of Millrace's, which a row may equal, into one of Flink's, which a row must exceed. */
    long flinkWatermark(long micros) {
      return micros == Long.MAX_VALUE ? micros : rowTime(micros) - slack;
    }

    long rowTime(long micros) {
      return Math.floorDiv(micros, 1000) + shift;
    }
  }

  public static final class Column implements Serializable {
    public String name;
    public String key;
    public String type;
    public boolean required;
    public int precision;
    public int scale;
  }
}
