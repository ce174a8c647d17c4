package millrace;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;

import java.util.Locale;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.IntUnaryOperator;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** PostgreSQL's text functions, which count code points, where Java's count halves of some. */
final class Texts {
  /** A job has only the few patterns that are constants in its SQL. */
  private static final Map<String, Pattern> PATTERNS = new ConcurrentHashMap<>();

  private Texts() {}

  /** Is its argument, as are the other veils, but Flink's planner does not know that. */
  public static String veilString(String s) {
    return s;
  }

  public static boolean veilBoolean(boolean truth) {
    return truth;
  }

  public static long length(String s) {
    return s.codePointCount(0, s.length());
  }

  public static long octetLength(String s) {
    return s.getBytes(UTF_8).length;
  }

  public static String lower(String s) {
    return map(s, Character::toLowerCase);
  }

  public static String upper(String s) {
    return map(s, Character::toUpperCase);
  }

  private static String map(String s, IntUnaryOperator letter) {
    StringBuilder mapped = new StringBuilder(s.length());
    s.codePoints().map(letter).forEach(mapped::appendCodePoint);
    return mapped.toString();
  }

  public static String reverse(String s) {
    return new StringBuilder(s).reverse().toString();
  }

  public static String replace(String s, String from, String to) {
    return from.isEmpty() ? s : s.replace(from, to);
  }

  public static long position(String s, String part) {
    int index = s.indexOf(part);
    return index < 0 ? 0 : s.codePointCount(0, index) + 1;
  }

  public static boolean startsWith(String s, String prefix) {
    return s.startsWith(prefix);
  }

  public static String substring(String s, long first, long count) {
    if (count < 0) {
      throw new Failure("22011", "negative substring length not allowed");
    }
    return s.substring(index(s, first - 1), index(s, first - 1 + count));
  }

  public static String suffix(String s, long first) {
    return s.substring(index(s, first - 1));
  }

  public static String left(String s, long count) {
    return s.substring(0, index(s, count < 0 ? length(s) + count : count));
  }

  public static String right(String s, long count) {
    return s.substring(index(s, count < 0 ? -count : length(s) - count));
  }

  private static int index(String s, long characters) {
    return s.offsetByCodePoints(0, (int) Math.max(0, Math.min(characters, length(s))));
  }

  public static String btrim(String s, String set) {
    return ltrim(rtrim(s, set), set);
  }

  public static String ltrim(String s, String set) {
    return suffix(s, s.codePoints().takeWhile(letter -> set.indexOf(letter) >= 0).count() + 1);
  }

  public static String rtrim(String s, String set) {
    return reverse(ltrim(reverse(s), set));
  }

  public static String splitPart(String s, String delimiter, long field) {
    if (field == 0) {
      throw new Failure("22023", "field position must not be zero");
    }
    String[] parts = delimiter.isEmpty() ? new String[] {s} : s.split(Pattern.quote(delimiter), -1);
    return Math.abs(field) > parts.length ? "" : parts[(int) (field > 0 ? field - 1 : parts.length + field)];
  }

  public static boolean like(String text, String pattern) {
    int[] s = text.codePoints().toArray(), p = pattern.codePoints().toArray();
    // After a mismatch, the last % takes one more character.
    int at = 0, next = 0, afterWildcard = -1, resumeAt = 0;
    while (at < s.length) {
      boolean isEscape = next < p.length && p[next] == '\\';
      if (isEscape && next + 1 == p.length) {
        throw new Failure("22025", "LIKE pattern must not end with escape character");
      }
      if (next < p.length && p[next] == '%') {
        afterWildcard = ++next;
        resumeAt = at;
      } else if (next < p.length && (p[next] == '_' || p[isEscape ? next + 1 : next] == s[at])) {
        next += isEscape ? 2 : 1;
        at++;
      } else if (afterWildcard >= 0) {
        next = afterWildcard;
        at = ++resumeAt;
      } else {
        return false;
      }
    }
    while (next < p.length && p[next] == '%') {
      next++;
    }
    return next == p.length;
  }

  /** The pattern is in Java's syntax, as is that of capture. */
  public static boolean matches(String s, String pattern) {
    return PATTERNS.computeIfAbsent(pattern, Pattern::compile).matcher(s).find();
  }

  public static String capture(String s, String pattern, long group) {
    Matcher match = PATTERNS.computeIfAbsent(pattern, Pattern::compile).matcher(s);
    return match.find() ? match.group((int) group) : null;
  }

  public static boolean parseBoolean(String text) {
    return switch (text.trim().toLowerCase(Locale.ROOT)) {
      case "t", "tr", "tru", "true", "y", "ye", "yes", "on", "1" -> true;
      case "f", "fa", "fal", "fals", "false", "n", "no", "of", "off", "0" -> false;
      default -> throw Failure.syntax("boolean", text);
    };
  }

  /** Gives a character for each byte of UTF-8, since Flink may compare either those or Java's own units. */
  public static String orderText(String s) {
    return new String(s.getBytes(UTF_8), ISO_8859_1);
  }

  public static String unrankText(String order) {
    return new String(order.getBytes(ISO_8859_1), UTF_8);
  }

  /** Returns text from outside as a column of some length, or of any if that is 0, holds it. */
  static String checked(String s, int longest) {
    for (int i = 0; i < s.length(); i += Character.charCount(s.codePointAt(i))) {
      if (s.charAt(i) == 0 || Character.isSurrogate(s.charAt(i)) && Character.isBmpCodePoint(s.codePointAt(i))) {
        throw new Failure("22021", "it has a zero byte, or half of a surrogate pair");
      }
    }
    if (longest > 0 && length(rtrim(s, " ")) > longest) {
      throw new Failure("22001", "value too long for type character varying(" + longest + ")");
    }
    return longest > 0 ? left(s, longest) : s;
  }
}
