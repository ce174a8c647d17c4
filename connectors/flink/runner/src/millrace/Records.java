package millrace;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.DataInput;
import java.io.DataOutput;
import java.io.IOException;

/** The values of a record, in the format that records.go describes. */
final class Records {
  private static final int NULL = 0, FALSE = 1, TRUE = 2, LONG = 3, DOUBLE = 4, STRING = 5;

  private Records() {}

  static void write(DataOutput out, Object[] values) throws IOException {
    out.writeShort(values.length);
    for (Object value : values) {
      if (value == null) {
        out.write(NULL);
      } else if (value instanceof Boolean truth) {
        out.write(truth ? TRUE : FALSE);
      } else if (value instanceof Double real) {
        out.write(DOUBLE);
        out.writeDouble(real);
      } else if (value instanceof Number whole) {
        out.write(LONG);
        out.writeLong(whole.longValue());
      } else {
        byte[] text = ((String) value).getBytes(UTF_8);
        out.write(STRING);
        out.writeInt(text.length);
        out.write(text);
      }
    }
  }

  static Object[] read(DataInput in) throws IOException {
    Object[] values = new Object[in.readUnsignedShort()];
    for (int i = 0; i < values.length; i++) {
      values[i] = switch (in.readByte()) {
        case NULL -> null;
        case FALSE -> false;
        case TRUE -> true;
        case LONG -> in.readLong();
        case DOUBLE -> in.readDouble();
        default -> {
          byte[] text = new byte[in.readInt()];
          in.readFully(text);
          yield new String(text, UTF_8);
        }
      };
    }
    return values;
  }
}
