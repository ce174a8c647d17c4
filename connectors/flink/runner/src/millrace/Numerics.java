package millrace;

import java.math.BigDecimal;
import java.math.RoundingMode;
import java.util.Locale;
import java.util.function.BinaryOperator;
import java.util.function.DoubleBinaryOperator;
import java.util.regex.Pattern;

/** PostgreSQL's numeric. It is held as text, since Flink's DECIMAL has 38 digits and one scale for a whole column. */
final class Numerics {
  static final Pattern PLAIN = Pattern.compile("[+-]?(\\d+\\.?\\d*|\\.\\d+)([eE][+-]?\\d{1,6})?");
  private static final int MOST_DIGITS = 131_072, MOST_DECIMALS = 16_383;
  private static final Failure OVERFLOW = Failure.outOfRange("value overflows numeric format");

  private Numerics() {}

  public static String addNumeric(String a, String b) {
    return checked(sum(a, b));
  }

  static String sum(String a, String b) {
    return apply(a, b, BigDecimal::add, (x, y) -> x + y);
  }

  private static String checked(String a) {
    if (a.length() > MOST_DIGITS && new BigDecimal(a).precision() - scale(a) > MOST_DIGITS) {
      throw OVERFLOW;
    }
    return a;
  }

  public static String subtractNumeric(String a, String b) {
    return checked(apply(a, b, BigDecimal::subtract, (x, y) -> x - y));
  }

  public static String multiplyNumeric(String a, String b) {
    String product = checked(apply(a, b, BigDecimal::multiply, (x, y) -> x * y));
    return roundNumeric(product, Math.min(scale(a) + scale(b), MOST_DECIMALS));
  }

  public static String divideNumeric(String a, String b) {
    checkDivisor(a, b);
    return checked(apply(a, b, (x, y) -> x.divide(y, quotientScale(x, y), RoundingMode.HALF_UP), (x, y) -> x / y));
  }

  public static String remainderNumeric(String a, String b) {
    checkDivisor(a, b);
    return isFinite(a) && b.endsWith("Infinity") ? a
        : apply(a, b, (x, y) -> x.remainder(y).setScale(Math.max(x.scale(), y.scale())), (x, y) -> Double.NaN);
  }

  private static void checkDivisor(String a, String b) {
    if (standIn(b) == 0 && !a.equals("NaN")) {
      throw Failure.DIVISION_BY_ZERO;
    }
  }

  /** Gives 16 significant digits, as estimated from the first digits in base 10,000. */
  private static int quotientScale(BigDecimal a, BigDecimal b) {
    int weight = weight(a) - weight(b) - (firstGroup(a) <= firstGroup(b) ? 1 : 0);
    return Math.min(Math.max(16 - 4 * weight, Math.max(a.scale(), b.scale())), 1000);
  }

  private static int weight(BigDecimal a) {
    return a.signum() == 0 ? 0 : a.precision() - a.scale() - 1 >> 2;
  }

  private static int firstGroup(BigDecimal a) {
    return a.abs().movePointLeft(4 * weight(a)).intValue();
  }

  private static String apply(String a, String b, BinaryOperator<BigDecimal> finite, DoubleBinaryOperator otherwise) {
    if (isFinite(a) && isFinite(b)) {
      return finite.apply(new BigDecimal(a), new BigDecimal(b)).toPlainString();
    }
    double result = otherwise.applyAsDouble(standIn(a), standIn(b));
    return Double.isFinite(result) ? "0" : "" + result;
  }

  /** Returns a float that behaves as the value does beside an infinity or NaN. */
  private static double standIn(String a) {
    return isFinite(a) ? new BigDecimal(a).signum() : Double.parseDouble(a);
  }

  static boolean isFinite(String a) {
    return a.charAt(a.length() - 1) <= '9';
  }

  static int scale(String a) {
    int point = a.indexOf('.');
    return point < 0 ? 0 : a.length() - point - 1;
  }

  public static String negateNumeric(String a) {
    return subtractNumeric("0", a);
  }

  public static String absNumeric(String a) {
    return a.startsWith("-") ? a.substring(1) : a;
  }

  public static String floorNumeric(String a) {
    return rescale(a, 0, RoundingMode.FLOOR);
  }

  public static String ceilNumeric(String a) {
    return rescale(a, 0, RoundingMode.CEILING);
  }

  public static String roundNumeric(String a, long scale) {
    return rescale(a, scale, RoundingMode.HALF_UP);
  }

  public static String truncNumeric(String a, long scale) {
    return rescale(a, scale, RoundingMode.DOWN);
  }

  private static String rescale(String a, long scale, RoundingMode rounding) {
    int bounded = (int) Math.max(-MOST_DIGITS, Math.min(scale, MOST_DECIMALS));
    return !isFinite(a) || scale(a) == bounded ? a : new BigDecimal(a).setScale(bounded, rounding).toPlainString();
  }

  public static String fitNumeric(String a, long precision, long scale) {
    String rounded = roundNumeric(a, scale);
    BigDecimal limit = BigDecimal.ONE.scaleByPowerOfTen((int) (precision - scale));
    if (isFinite(a) ? new BigDecimal(rounded).abs().compareTo(limit) >= 0 : !a.equals("NaN")) {
      throw Failure.outOfRange("numeric field overflow");
    }
    return rounded;
  }

  public static long numericToInteger(String a, long bits) {
    if (!isFinite(a)) {
      throw new Failure("0A000", "cannot convert " + (a.equals("NaN") ? a : "infinity") + " to " + Integers.name(bits));
    }
    try {
      return Integers.narrow(Long.parseLong(roundNumeric(a, 0)), bits);
    } catch (NumberFormatException tooLarge) {
      throw Integers.overflow(bits);
    }
  }

  public static String parseNumeric(String text) {
    if (!PLAIN.matcher(text.trim()).matches()) {
      if (special(text) == null) {
        throw Failure.syntax("numeric", text);
      }
      return special(text);
    }
    BigDecimal value = new BigDecimal(text.trim());
    if (value.scale() > MOST_DECIMALS || value.precision() - value.scale() > MOST_DIGITS) {
      throw OVERFLOW;
    }
    return value.toPlainString();
  }

  /** Returns the usual spelling of NaN or an infinity, or null for other text. */
  static String special(String text) {
    return switch (text.trim().toLowerCase(Locale.ROOT)) {
      case "nan" -> "NaN";
      case "inf", "+inf", "infinity", "+infinity" -> "Infinity";
      case "-inf", "-infinity" -> "-Infinity";
      default -> null;
    };
  }

  /** Gives all equal values one spelling. */
  public static String sameNumeric(String a) {
    return scale(a) == 0 ? a : new BigDecimal(a).stripTrailingZeros().toPlainString();
  }

  /** Gives text that sorts as the value does: a letter for its class, then its exponent, and then its digits. */
  public static String orderNumeric(String a) {
    if (!isFinite(a)) {
      return a.equals("NaN") ? "f" : a.startsWith("-") ? "a" : "e";
    }
    BigDecimal value = new BigDecimal(a).stripTrailingZeros();
    if (value.signum() == 0) {
      return "c";
    }
    String magnitude = Integer.toString(500_000 + value.precision() - value.scale()) + value.unscaledValue().abs();
    if (value.signum() > 0) {
      return "d" + magnitude;
    }
    StringBuilder complement = new StringBuilder("b");
    magnitude.chars().forEach(digit -> complement.append('9' - digit));
    return complement.append('~').toString();
  }

  /** Is orderNumeric, except that unrankNumeric can undo it. Of equal values, the one with fewer decimals is less. */
  public static String rankNumeric(String a) {
    return orderNumeric(a) + " " + a;
  }

  public static String unrankNumeric(String rank) {
    return rank.substring(rank.indexOf(' ') + 1);
  }
}
