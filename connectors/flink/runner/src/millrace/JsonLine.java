package millrace;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.math.BigDecimal;
import java.util.HashMap;
import java.util.HashSet;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import org.apache.flink.shaded.jackson2.com.fasterxml.jackson.core.JsonParser;
import org.apache.flink.shaded.jackson2.com.fasterxml.jackson.core.JsonProcessingException;
import org.apache.flink.shaded.jackson2.com.fasterxml.jackson.core.JsonToken;

/** Reads one JSON object as Millrace would, but takes only the plain spellings of each type. */
final class JsonLine {
  private final Job.Input input;
  private final Map<String, Integer> exact = new HashMap<>(), folded = new HashMap<>();
  private final Set<String> declared = new HashSet<>();
  /** The columns of the last object. One that could not be read holds a Failure. */
  Object[] values;
  /** What is wrong with the last line, or null. */
  String flaw;

  JsonLine(Job.Input input) {
    this.input = input;
    for (String key : input.keys) {
      declared.add(fold(key));
      exact.put(key, -1);
    }
    for (int i = 0; i < input.columns.size(); i++) {
      exact.put(input.columns.get(i).key, i);
      folded.put(fold(input.columns.get(i).key), i);
    }
  }

  private static String fold(String key) {
    return key.toLowerCase(Locale.ROOT);
  }

  /** Reports whether the line is an object. A blank one is not, and has no flaw. */
  boolean read(byte[] text, int start, int end) {
    values = new Object[input.columns.size()];
    flaw = null;
    try (JsonParser json = Job.JSON.getFactory().createParser(text, start, end - start)) {
      if (json.nextToken() != JsonToken.START_OBJECT) {
        flaw = json.currentToken() == null ? null : "the line is not a JSON object";
        return false;
      }
      if (!readFields(json, text, start)) {
        flaw = "no key of the object matches a column";
      } else if (json.nextToken() != null) {
        flaw = "the line goes on after its object";
      }
    } catch (IOException invalid) {
      flaw = "invalid JSON: "
          + (invalid instanceof JsonProcessingException e ? e.getOriginalMessage() : invalid.getMessage());
    }
    if (flaw != null) {
      return false;
    }
    for (int i = values.length - 1; i >= 0; i--) {
      Job.Column column = input.columns.get(i);
      if (values[i] instanceof Failure failure) {
        flaw = "column \"" + column.key + "\": " + failure.getMessage()
            + (failure.sqlState.equals("22007") ? Judge.ADVICE : "");
      } else if (values[i] == null && column.required) {
        flaw = "column \"" + column.key + "\" is NULL";
      }
    }
    return true;
  }

  /** Returns false if there are keys, and none is declared. */
  private boolean readFields(JsonParser json, byte[] text, int start) throws IOException {
    boolean hasKeys = false, isKnown = false;
    boolean[] isExact = new boolean[values.length];
    for (String key; (key = json.nextFieldName()) != null; json.skipChildren()) {
      json.nextToken();
      Integer match = exact.get(key);
      int column = match != null ? match : folded.getOrDefault(fold(key), -1);
      hasKeys = true;
      isKnown = isKnown || match != null || declared.contains(fold(key));
      if (column >= 0 && (match != null || !isExact[column])) {
        isExact[column] = match != null;
        try {
          values[column] = valueOf(json, input.columns.get(column), text, start);
        } catch (Failure failure) {
          values[column] = failure;
        }
      }
    }
    return isKnown || !hasKeys;
  }

  private static Object valueOf(JsonParser json, Job.Column column, byte[] line, int start) throws IOException {
    JsonToken token = json.currentToken();
    if (token == JsonToken.VALUE_NULL) {
      return null;
    }
    String text = json.getText();
    if (token.isStructStart()) {
      int from = (int) json.currentTokenLocation().getByteOffset();
      json.skipChildren();
      text = new String(line, start + from, (int) json.currentLocation().getByteOffset() - from, UTF_8);
    }
    return switch (column.type) {
      case "int2", "int4", "int8" -> Integers.parseInteger(
          token == JsonToken.VALUE_NUMBER_FLOAT ? withoutZeros(text) : text, 8L * (column.type.charAt(3) - '0'));
      case "float8" -> Floats.parseFloat(text);
      case "numeric" -> column.precision == 0 ? Numerics.parseNumeric(text)
          : Numerics.fitNumeric(Numerics.parseNumeric(text), column.precision, column.scale);
      case "bool" -> Texts.parseBoolean(text);
      case "date" -> Times.parseDate(text);
      case "timestamp", "timestamptz" -> Times.parse(text, column.type.equals("timestamptz"));
      default -> Texts.checked(text, column.precision);
    };
  }

  private static String withoutZeros(String number) {
    return new BigDecimal(Numerics.parseNumeric(number)).stripTrailingZeros().toPlainString();
  }
}
