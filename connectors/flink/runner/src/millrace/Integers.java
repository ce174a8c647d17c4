package millrace;

import java.util.function.LongBinaryOperator;

/** Arithmetic on integers, which are all held as long. The last argument is the width of the result, in bits. */
final class Integers {
  private Integers() {}

  public static long add(long a, long b, long bits) {
    return exactly(Math::addExact, a, b, bits);
  }

  public static long subtract(long a, long b, long bits) {
    return exactly(Math::subtractExact, a, b, bits);
  }

  public static long multiply(long a, long b, long bits) {
    return exactly(Math::multiplyExact, a, b, bits);
  }

  public static long divide(long a, long b, long bits) {
    if (b == 0) {
      throw Failure.DIVISION_BY_ZERO;
    }
    return b == -1 ? negate(a, bits) : a / b;
  }

  public static long remainder(long a, long b) {
    if (b == 0) {
      throw Failure.DIVISION_BY_ZERO;
    }
    return a % b;
  }

  public static long negate(long a, long bits) {
    return subtract(0, a, bits);
  }

  public static long abs(long a, long bits) {
    return a < 0 ? negate(a, bits) : a;
  }

  public static long narrow(long a, long bits) {
    if (!fits(a, bits)) {
      throw overflow(bits);
    }
    return a;
  }

  public static long veilBigint(long a) {
    return a;
  }

  public static long parseInteger(String text, long bits) {
    String digits = text.trim();
    int start = digits.startsWith("-") || digits.startsWith("+") ? 1 : 0;
    for (int i = start; i < digits.length() || i == start; i++) {
      if (i == digits.length() || digits.charAt(i) < '0' || digits.charAt(i) > '9') {
        throw Failure.syntax(name(bits), text);
      }
    }
    try {
      return narrow(Long.parseLong(digits), bits);
    } catch (NumberFormatException | Failure tooLarge) {
      throw Failure.outOfRange("value \"" + text + "\" is out of range for type " + name(bits));
    }
  }

  private static long exactly(LongBinaryOperator operator, long a, long b, long bits) {
    try {
      return narrow(operator.applyAsLong(a, b), bits);
    } catch (ArithmeticException overflow) {
      throw overflow(bits);
    }
  }

  private static boolean fits(long a, long bits) {
    return a << 64 - bits >> 64 - bits == a;
  }

  static Failure overflow(long bits) {
    return Failure.outOfRange(name(bits) + " out of range");
  }

  static String name(long bits) {
    return bits == 16 ? "smallint" : bits == 32 ? "integer" : "bigint";
  }
}
