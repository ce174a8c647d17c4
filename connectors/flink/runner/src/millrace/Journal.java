package millrace;

import java.io.BufferedOutputStream;
import java.io.DataOutputStream;
import java.io.IOException;
import java.util.List;
import java.util.UUID;
import org.apache.flink.api.common.functions.RuntimeContext;
import org.apache.flink.api.common.state.ListState;
import org.apache.flink.api.common.state.ListStateDescriptor;
import org.apache.flink.api.common.typeinfo.Types;
import org.apache.flink.core.fs.FSDataOutputStream;
import org.apache.flink.core.fs.FileSystem.WriteMode;
import org.apache.flink.core.fs.Path;
import org.apache.flink.runtime.state.FunctionInitializationContext;

/**
 * What one task tells Millrace, as a file for each checkpoint before which it had something to say. Each file names the
 * one before, so Millrace can pass over those of an attempt that failed. journal.go has the rest.
 */
final class Journal {
  private final Staging staging;
  private final String writer;
  private final int tasks;
  /** Holds the checkpoint's own number. Flink tells a task where it was restored from only if it had state. */
  private final ListState<Long> saved;
  /** The last checkpoint that the task has seen, the last that has a file, and the last that is known complete. */
  private long latest, sealed, announced;
  private boolean isFirst = true;
  private Path draft;
  private FSDataOutputStream file;
  private DataOutputStream out;

  Journal(Staging staging, String stream, RuntimeContext task, FunctionInitializationContext start) throws Exception {
    this.staging = staging;
    writer = stream + "." + task.getTaskInfo().getIndexOfThisSubtask();
    tasks = task.getTaskInfo().getNumberOfParallelSubtasks();
    saved = start.getOperatorStateStore().getUnionListState(new ListStateDescriptor<>("checkpoint", Types.LONG));
    saved.get().forEach(restored -> latest = sealed = announced = restored);
  }

  void add(long weight, Object... values) throws IOException {
    begin();
    out.writeLong(weight);
    Records.write(out, values);
  }

  private void begin() throws IOException {
    if (out == null) {
      draft = staging.output(latest + "." + UUID.randomUUID() + ".draft");
      file = draft.getFileSystem().create(draft, WriteMode.NO_OVERWRITE);
      out = new DataOutputStream(new BufferedOutputStream(file, 1 << 16));
    }
  }

  /** An attempt's first checkpoint has a file even if that is empty, to cut off what the last attempt left. */
  void seal(long checkpoint) throws Exception {
    saved.update(List.of(checkpoint));
    if (out != null || isFirst) {
      begin();
      out.flush();
      file.sync();
      out.close();
      out = null;
      Path name = staging.output(
          checkpoint + (isFirst ? ".from." : ".after.") + sealed + "." + writer + "." + tasks);
      if (!name.getFileSystem().rename(draft, name)) {
        throw new IOException("could not rename " + draft + " to " + name);
      }
      sealed = checkpoint;
      isFirst = false;
    }
    latest = checkpoint;
  }

  void announce(long completed) throws IOException {
    if (announced < sealed) {
      Path mark = staging.output(completed + ".complete");
      mark.getFileSystem().create(mark, WriteMode.OVERWRITE).close();
      announced = completed;
    }
  }

  void close() throws IOException {
    if (out != null) {
      file.close();
    }
  }
}
