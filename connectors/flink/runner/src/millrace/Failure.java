package millrace;

/** An error that PostgreSQL would raise for a value. */
final class Failure extends RuntimeException {
  static final Failure DIVISION_BY_ZERO = new Failure("22012", "division by zero");

  final String sqlState;

  Failure(String sqlState, String message) {
    super(message, null, false, false);
    this.sqlState = sqlState;
  }

  static Failure outOfRange(String message) {
    return new Failure("22003", message);
  }

  static Failure syntax(String type, String text) {
    return new Failure("22P02", "invalid input syntax for type " + type + ": \"" + text + "\"");
  }
}
