package millrace;

import java.math.BigDecimal;
import java.math.MathContext;
import java.math.RoundingMode;

/** PostgreSQL's double precision, which raises errors where IEEE 754 overflows, and in which NaN is the greatest. */
final class Floats {
  private static final Failure OVERFLOW = Failure.outOfRange("value out of range: overflow");
  private static final MathContext SURE_DIGITS = new MathContext(15, RoundingMode.HALF_EVEN);

  private Floats() {}

  public static double addFloat(double a, double b) {
    return checked(a + b, a, b, true);
  }

  public static double subtractFloat(double a, double b) {
    return checked(a - b, a, b, true);
  }

  public static double multiplyFloat(double a, double b) {
    return checked(a * b, a, b, a == 0 || b == 0);
  }

  public static double divideFloat(double a, double b) {
    if (b == 0 && !Double.isNaN(a)) {
      throw Failure.DIVISION_BY_ZERO;
    }
    return checked(a / b, a, b, a == 0 || Double.isInfinite(b));
  }

  private static double checked(double result, double a, double b, boolean mayBeZero) {
    if (Double.isInfinite(result) && Double.isFinite(a) && Double.isFinite(b)) {
      throw OVERFLOW;
    }
    if (result == 0 && !mayBeZero) {
      throw Failure.outOfRange("value out of range: underflow");
    }
    return result;
  }

  public static double negateFloat(double a) {
    return -a;
  }

  public static double absFloat(double a) {
    return Math.abs(a);
  }

  public static double floorFloat(double a) {
    return Math.floor(a);
  }

  public static double ceilFloat(double a) {
    return Math.ceil(a);
  }

  public static double roundFloat(double a) {
    return Math.rint(a);
  }

  public static double truncFloat(double a) {
    return a < 0 ? Math.ceil(a) : Math.floor(a);
  }

  public static double sqrtFloat(double a) {
    if (a < 0) {
      throw new Failure("2201F", "cannot take square root of a negative number");
    }
    return Math.sqrt(a);
  }

  public static long floatToInteger(double a, long bits) {
    if (!(Math.rint(a) >= -0x1p63 && Math.rint(a) < 0x1p63)) {
      throw Integers.overflow(bits);
    }
    return Integers.narrow((long) Math.rint(a), bits);
  }

  public static String floatToNumeric(double a) {
    return Double.isFinite(a) ? new BigDecimal(a).round(SURE_DIGITS).stripTrailingZeros().toPlainString() : "" + a;
  }

  /** Keeps every digit, so that a sum is rounded only once, by totalFloat. */
  public static String exactFloat(double a) {
    return Double.isFinite(a) ? new BigDecimal(a).toPlainString() : "" + a;
  }

  public static double totalFloat(String sum) {
    double total = Double.parseDouble(sum);
    if (Double.isInfinite(total) && Numerics.isFinite(sum)) {
      throw OVERFLOW;
    }
    return total;
  }

  public static double parseFloat(String text) {
    String special = Numerics.special(text), number = text.trim();
    if (special == null && !Numerics.PLAIN.matcher(number).matches()) {
      throw Failure.syntax("double precision", text);
    }
    double value = Double.parseDouble(special != null ? special : number);
    if (special == null && (Double.isInfinite(value) || value == 0 && number.matches("[^eE]*[1-9].*"))) {
      throw Failure.outOfRange("\"" + text + "\" is out of range for type double precision");
    }
    return value;
  }

  /** Gives all equal values one spelling. */
  public static double sameFloat(double a) {
    return Double.isNaN(a) ? Double.NaN : a + 0;
  }

  /** Gives a number that sorts as the value does. */
  public static long orderFloat(double a) {
    return rankFloat(a + 0);
  }

  /** Is orderFloat, except that unrankFloat can undo it. */
  public static long rankFloat(double a) {
    return flip(Double.doubleToLongBits(a));
  }

  public static double unrankFloat(long rank) {
    return Double.longBitsToDouble(flip(rank));
  }

  private static long flip(long bits) {
    return bits < 0 ? bits ^ Long.MAX_VALUE : bits;
  }
}
