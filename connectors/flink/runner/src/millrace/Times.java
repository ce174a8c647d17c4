package millrace;

import java.math.BigDecimal;
import java.time.DateTimeException;
import java.time.LocalDate;
import java.time.LocalDateTime;
import java.time.ZoneOffset;
import java.time.temporal.IsoFields;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Timestamps, as microseconds since 1970 in UTC, and dates, as days. The least and greatest values are infinities. */
final class Times {
  private static final long SECOND = 1_000_000, DAY = 86_400 * SECOND;
  private static final long EARLIEST = -210_866_803_200L * SECOND, FIRST_DAY = EARLIEST / DAY, LAST_DAY = 2_145_042_905;
  private static final Failure OUT_OF_RANGE = new Failure("22008", "timestamp out of range");
  private static final Pattern FIELD = Pattern.compile("YYYY|MM|DD|HH24|MI|SS|MS|US");
  private static final Pattern ISO = Pattern.compile("(\\d{4})-(\\d\\d)-(\\d\\d)"
      + "(?:[ T](\\d\\d):(\\d\\d)(?::(\\d\\d)(\\.\\d+)?)? ?(Z|[+-]\\d\\d(?::?\\d\\d)?)?)?");

  private Times() {}

  static boolean isFinite(long time) {
    return time != Long.MIN_VALUE && time != Long.MAX_VALUE;
  }

  private static boolean isFiniteDate(long date) {
    return date != Integer.MIN_VALUE && date != Integer.MAX_VALUE;
  }

  private static LocalDateTime civil(long time) {
    int nanos = (int) Math.floorMod(time, SECOND) * 1000;
    return LocalDateTime.ofEpochSecond(Math.floorDiv(time, SECOND), nanos, ZoneOffset.UTC);
  }

  /** Turns a time of Flink's, which is some milliseconds ahead, into one of Millrace's. */
  public static long edge(LocalDateTime ofWindow, long shift) {
    return (ofWindow.toInstant(ZoneOffset.UTC).toEpochMilli() - shift) * 1000;
  }

  private static long micros(LocalDateTime civil) {
    return Math.addExact(Math.multiplyExact(civil.toEpochSecond(ZoneOffset.UTC), SECOND), civil.getNano() / 1000);
  }

  /** Reads ISO 8601. A zone is dropped unless it counts. */
  static long parse(String text, boolean zoneCounts) {
    Matcher m = ISO.matcher(text.trim());
    if (!m.matches() || part(m, 1) == 0) {
      throw new Failure("22007", "\"" + text + "\" is not a time of the form 2030-12-31 23:59:59");
    }
    try {
      long ofDay = ((part(m, 4) * 60L + part(m, 5)) * 60 + part(m, 6)) * SECOND;
      ofDay += m.group(7) == null ? 0 : (long) Math.rint(Double.parseDouble(m.group(7)) * SECOND);
      if (part(m, 5) > 59 || part(m, 6) > 60 || ofDay > DAY) { // A leap second is taken, and so is 24:00.
        throw new DateTimeException(text);
      }
      long time = LocalDate.of(part(m, 1), part(m, 2), part(m, 3)).toEpochDay() * DAY + ofDay;
      return zoneCounts && m.group(8) != null ? time - ZoneOffset.of(m.group(8)).getTotalSeconds() * SECOND : time;
    } catch (DateTimeException invalid) {
      throw new Failure("22008", "date/time field value out of range: \"" + text + "\"");
    }
  }

  /** Drops any time of day, even 24:00. */
  static long parseDate(String text) {
    parse(text, false);
    return dateOf(parse(text.trim().substring(0, "2030-12-31".length()), false));
  }

  private static int part(Matcher m, int group) {
    return m.group(group) == null ? 0 : Integer.parseInt(m.group(group));
  }

  public static long shift(long time, long months, long micros) {
    if (!isFinite(time)) {
      return time;
    }
    try {
      long shifted = Math.addExact(months == 0 ? time : micros(civil(time).plusMonths(months)), micros);
      if (shifted >= EARLIEST && isFinite(shifted)) {
        return shifted;
      }
    } catch (ArithmeticException | DateTimeException tooFar) {
      throw OUT_OF_RANGE;
    }
    throw OUT_OF_RANGE;
  }

  public static long addDays(long date, long days) {
    if (isFiniteDate(date) && (date + days < FIRST_DAY || date + days > LAST_DAY)) {
      throw new Failure("22008", "date out of range");
    }
    return isFiniteDate(date) ? date + days : date;
  }

  public static long daysBetween(long later, long earlier) {
    if (!isFiniteDate(later) || !isFiniteDate(earlier)) {
      throw new Failure("22008", "cannot subtract infinite dates");
    }
    return later - earlier;
  }

  public static String secondsBetween(long later, long earlier) {
    if (!isFinite(later) || !isFinite(earlier)) {
      throw new Failure("22008", "cannot subtract infinite timestamps");
    }
    return BigDecimal.valueOf(later, 6).subtract(BigDecimal.valueOf(earlier, 6)).toPlainString();
  }

  public static long dateOf(long time) {
    return isFinite(time) ? Math.floorDiv(time, DAY) : time < 0 ? Integer.MIN_VALUE : Integer.MAX_VALUE;
  }

  public static long midnight(long date) {
    if (isFiniteDate(date) && date > Long.MAX_VALUE / DAY) {
      throw new Failure("22008", "date out of range for timestamp");
    }
    return isFiniteDate(date) ? date * DAY : date < 0 ? Long.MIN_VALUE : Long.MAX_VALUE;
  }

  /** Rounds a time down to a grid. */
  public static long bin(long time, long width, long offset) {
    return isFinite(time) ? time - Math.floorMod(time - offset, width) : time;
  }

  /** Rounds a time down to the start of a month, a quarter or a year. */
  public static long binMonths(long time, long months) {
    if (!isFinite(time)) {
      return time;
    }
    LocalDate first = civil(time).toLocalDate().withDayOfMonth(1);
    return first.minusMonths((first.getMonthValue() - 1) % months).toEpochDay() * DAY;
  }

  public static String extract(String field, long time) {
    if (!isFinite(time)) {
      return !field.equals("year") && !field.equals("epoch") ? null : time < 0 ? "-Infinity" : "Infinity";
    }
    LocalDateTime t = civil(time);
    return switch (field) {
      case "epoch" -> BigDecimal.valueOf(time, 6).toPlainString();
      case "second" -> BigDecimal.valueOf(Math.floorMod(time, 60 * SECOND), 6).toPlainString();
      default -> Integer.toString(switch (field) {
        case "year" -> t.getYear() > 0 ? t.getYear() : t.getYear() - 1;
        case "quarter" -> t.get(IsoFields.QUARTER_OF_YEAR);
        case "month" -> t.getMonthValue();
        case "week" -> t.get(IsoFields.WEEK_OF_WEEK_BASED_YEAR);
        case "day" -> t.getDayOfMonth();
        case "doy" -> t.getDayOfYear();
        case "dow" -> t.getDayOfWeek().getValue() % 7;
        case "isodow" -> t.getDayOfWeek().getValue();
        case "hour" -> t.getHour();
        case "minute" -> t.getMinute();
        default -> throw new IllegalArgumentException(field);
      });
    };
  }

  public static String toChar(long time, String pattern) {
    if (!isFinite(time)) {
      return null;
    }
    LocalDateTime t = civil(time);
    return FIELD.matcher(pattern).replaceAll(field -> switch (field.group()) {
      case "YYYY" -> padded(t.getYear() > 0 ? t.getYear() : 1 - t.getYear(), 4);
      case "MM" -> padded(t.getMonthValue(), 2);
      case "DD" -> padded(t.getDayOfMonth(), 2);
      case "HH24" -> padded(t.getHour(), 2);
      case "MI" -> padded(t.getMinute(), 2);
      case "SS" -> padded(t.getSecond(), 2);
      case "MS" -> padded(t.getNano() / 1_000_000, 3);
      default -> padded(t.getNano() / 1000, 6);
    });
  }

  private static String padded(int number, int width) {
    String digits = Integer.toString(number);
    return "0".repeat(Math.max(width - digits.length(), 0)) + digits;
  }

  public static String timestampText(long time) {
    if (!isFinite(time)) {
      return time < 0 ? "-infinity" : "infinity";
    }
    return toChar(time, "YYYY-MM-DD HH24:MI:SS.US").replaceFirst("\\.?0{0,6}$", "") + era(civil(time).getYear());
  }

  public static String dateText(long date) {
    if (!isFiniteDate(date)) {
      return date < 0 ? "-infinity" : "infinity";
    }
    LocalDate day = LocalDate.ofEpochDay(date);
    int year = day.getYear();
    return padded(year > 0 ? year : 1 - year, 4) + "-" + padded(day.getMonthValue(), 2) + "-"
        + padded(day.getDayOfMonth(), 2) + era(year);
  }

  private static String era(int year) {
    return year > 0 ? "" : " BC";
  }
}
