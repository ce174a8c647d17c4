package millrace;

import java.lang.invoke.MethodHandle;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.MethodType;
import java.lang.reflect.Method;
import java.lang.reflect.Modifier;
import java.util.Arrays;
import java.util.Locale;
import org.apache.flink.table.api.DataTypes;
import org.apache.flink.table.api.TableEnvironment;
import org.apache.flink.table.catalog.DataTypeFactory;
import org.apache.flink.table.functions.ScalarFunction;
import org.apache.flink.table.types.DataType;
import org.apache.flink.table.types.inference.InputTypeStrategies;
import org.apache.flink.table.types.inference.TypeInference;
import org.apache.flink.table.types.inference.TypeStrategies;

/**
 * Offers a public static method, such as splitPart, as two functions. mr_split_part is NULL where the method fails, and
 * mr_split_part_error is then the SQLSTATE and the message. Both are NULL if an argument is. An exception would stop
 * the job, where Millrace sets one row aside.
 */
public final class Routine extends ScalarFunction {
  private final Class<?> family;
  private final String name;
  private final boolean tellsError;
  private transient MethodHandle body;

  private Routine(Class<?> family, String name, boolean tellsError) {
    this.family = family;
    this.name = name;
    this.tellsError = tellsError;
  }

  static void registerAll(TableEnvironment tables, Class<?>... families) {
    for (Class<?> family : families) {
      for (Method method : family.getDeclaredMethods()) {
        if (Modifier.isPublic(method.getModifiers())) {
          String name = "mr_" + method.getName().replaceAll("[A-Z]", "_$0").toLowerCase(Locale.ROOT);
          tables.createTemporarySystemFunction(name, new Routine(family, method.getName(), false));
          tables.createTemporarySystemFunction(name + "_error", new Routine(family, method.getName(), true));
        }
      }
    }
  }

  private Method method() {
    return Arrays.stream(family.getDeclaredMethods()).filter(m -> m.getName().equals(name)).findFirst().orElseThrow();
  }

  @Override
  public TypeInference getTypeInference(DataTypeFactory factory) {
    Method method = method();
    DataType[] arguments = Arrays.stream(method.getParameterTypes()).map(Routine::typeOf).toArray(DataType[]::new);
    return TypeInference.newBuilder().inputTypeStrategy(InputTypeStrategies.explicitSequence(arguments))
        .outputTypeStrategy(TypeStrategies.explicit(typeOf(tellsError ? String.class : method.getReturnType())))
        .build();
  }

  private static DataType typeOf(Class<?> type) {
    return type == String.class ? DataTypes.STRING() : type == double.class ? DataTypes.DOUBLE()
        : type == boolean.class ? DataTypes.BOOLEAN() : type == long.class ? DataTypes.BIGINT()
        : DataTypes.TIMESTAMP(3);
  }

  /** Flink's literals have no negative zero. */
  @Override
  public boolean supportsConstantFolding() {
    return method().getReturnType() != double.class;
  }

  public Object eval(Object... arguments) throws Exception {
    for (Object argument : arguments) {
      if (argument == null) {
        return null;
      }
    }
    if (body == null) {
      body = MethodHandles.lookup().unreflect(method()).asSpreader(Object[].class, arguments.length)
          .asType(MethodType.methodType(Object.class, Object[].class));
    }
    try {
      Object result = body.invokeExact(arguments);
      return tellsError ? null : result;
    } catch (Failure failure) {
      return tellsError ? failure.sqlState + failure.getMessage() : null;
    } catch (Throwable bug) {
      throw new IllegalStateException(name + " failed", bug);
    }
  }
}
