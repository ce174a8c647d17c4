package millrace;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.util.function.Supplier;
import java.util.regex.Pattern;
import org.apache.flink.types.Row;

/** Turns a source's records into rows, and reports those that are unreadable or late. */
final class Judge {
  static final String ADVICE = ". With relay_sources = true, Millrace reads the source, and takes more forms.";
  private static final int LONGEST_PAYLOAD = 4096;
  private static final Pattern NOT_LINES = Pattern.compile("(\u00ef\u00bb\u00bf)?\\s*(\\[\\s*\\{|\\{\\s*\n)");

  private final Job.Input input;
  private final Journal journal;
  private final JsonLine line;
  /** The watermark that the last record implies. */
  long implied;

  Judge(Job.Input input, Journal journal) {
    this.input = input;
    this.journal = journal;
    line = new JsonLine(input);
  }

  /** Says why a file that starts so is not JSON Lines in UTF-8, or returns null. */
  static String flawOfFile(byte[] start) {
    String head = new String(start, 0, Math.min(start.length, 256), ISO_8859_1);
    if (head.startsWith("\u001f\u008b") || head.startsWith("(\u00b5/\u00fd")) {
      return "it is compressed";
    }
    if (head.startsWith("\u00ff\u00fe") || head.startsWith("\u00fe\u00ff")) {
      return "it is in UTF-16";
    }
    return NOT_LINES.matcher(head).lookingAt() ? "it does not have one object on each line" : null;
  }

  /**
   * Returns null for a record that is blank or rejected. It is late below its split's own watermark or the source's,
   * the floor. The first moves whatever the floor is, so that it depends on no other split.
   */
  Row admit(byte[] text, int start, int end, long own, long floor, Supplier<String> position) throws IOException {
    long watermark = Math.max(own, floor);
    implied = Long.MIN_VALUE;
    boolean isObject = line.read(text, start, end);
    String reason = "decode", message = line.flaw;
    if (isObject && input.time >= 0) {
      // As in Millrace, a record with a bad value in another column still moves the watermark.
      if (!(line.values[input.time] instanceof Long time)) {
        message = message != null ? message : "column \"" + input.columns.get(input.time).key + "\" is NULL";
      } else {
        implied = time - input.delay;
        if (time < watermark) {
          reason = "late";
          message = Times.timestampText(time) + " is behind the watermark, " + Times.timestampText(watermark);
        }
      }
    }
    if (message == null) {
      return isObject ? Row.of(line.values) : null;
    }
    String payload = new String(text, start, Math.min(end - start, LONGEST_PAYLOAD), UTF_8);
    journal.add(1, "rejected", reason, position.get(), message, payload);
    return null;
  }
}
