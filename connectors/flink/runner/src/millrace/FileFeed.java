package millrace;

import java.io.FileNotFoundException;
import java.io.IOException;
import java.util.Comparator;
import java.util.HashMap;
import java.util.HashSet;
import java.util.Map;
import java.util.Set;
import org.apache.flink.api.common.TaskInfo;
import org.apache.flink.api.common.state.ListState;
import org.apache.flink.core.fs.FSDataInputStream;
import org.apache.flink.types.Row;

/**
 * Follows files of JSON Lines, each in one task, so that lateness is judged in the file's own order. Millrace lists the
 * files, and works out the source's watermark from those that are reported for them.
 */
final class FileFeed extends Feed {
  private static final int CHUNK_BYTES = 1 << 20, LONGEST_LINE = 64 << 20, STRIDE = 256;
  private static final long TURN_NANOS = 200_000_000;

  private final Map<Long, Position> positions = new HashMap<>();
  private transient Judge judge;
  private long watermark = Long.MIN_VALUE;
  private Long reportedWatermark;

  private static final class Position {
    long offset, line, watermark = Long.MIN_VALUE;
    /** The size at which the rest of the file was last found to be an unfinished line. */
    long withheldAt = -1;
    boolean isRefused, isInLongLine, hasMoved = true;
    /** The report to make while the file cannot be opened. Millrace knows whether it has only been renamed. */
    volatile Object[] unseen;
  }

  FileFeed(Staging staging, Job.Input input, int place) {
    super(staging, input, place);
  }

  private boolean isOwn(long number) {
    TaskInfo task = getRuntimeContext().getTaskInfo();
    return number % task.getNumberOfParallelSubtasks() == task.getIndexOfThisSubtask();
  }

  @Override
  boolean read(Staging.Supply supply) throws IOException {
    if (judge == null) {
      judge = new Judge(input, journal);
    }
    Set<Staging.File> unread = takeStock(supply);
    boolean hasRead = false;
    for (long end = System.nanoTime() + TURN_NANOS; !unread.isEmpty() && System.nanoTime() < end && !isCancelled; ) {
      // The earliest goes first, or the others would fill the windows that it holds open.
      Staging.File file = unread.stream().min(Comparator.comparing(f -> positions.get(f.number).watermark)).get();
      Position at = positions.get(file.number);
      long from = at.offset;
      readChunk(file, at);
      hasRead |= at.offset > from;
      if (at.offset == from || at.offset >= file.size) {
        unread.remove(file);
      }
    }
    return hasRead;
  }

  private Set<Staging.File> takeStock(Staging.Supply supply) {
    Set<Staging.File> unread = new HashSet<>();
    Set<Long> listed = new HashSet<>();
    synchronized (out.getCheckpointLock()) {
      pass(watermark = supply.watermark);
      for (Staging.File file : supply.files) {
        if (isOwn(file.number)) {
          listed.add(file.number);
          Position at = positions.computeIfAbsent(file.number, number -> new Position());
          if (at.offset < file.size && (file.whole || at.withheldAt != file.size)) {
            unread.add(file);
          }
        }
      }
      positions.keySet().retainAll(listed);
    }
    return unread;
  }

  private void readChunk(Staging.File file, Position at) throws IOException {
    byte[] chunk;
    int end;
    try (FSDataInputStream in = Staging.open(file.path)) {
      if (!file.isStartOf(in)) {
        throw new FileNotFoundException("another file is at that path");
      }
      int wanted = CHUNK_BYTES / 2;
      do {
        in.seek(at.offset);
        chunk = in.readNBytes((int) Math.min(wanted *= 2, file.size - at.offset));
        end = file.whole && at.offset + chunk.length == file.size ? chunk.length : afterLastLine(chunk);
      } while (end == 0 && chunk.length == wanted && wanted < LONGEST_LINE);
    } catch (FileNotFoundException moved) {
      at.unseen = new Object[] {"unseen", file.number, file.path, String.valueOf(moved.getMessage())};
      return;
    }
    at.unseen = null;
    String flaw = at.offset == 0 ? Judge.flawOfFile(chunk) : null;
    if (flaw != null || at.isRefused) {
      refuse(file, at, flaw);
    } else if (at.isInLongLine || end == 0 && chunk.length == LONGEST_LINE) {
      skipLongLine(file, at, chunk);
    } else if (end == 0 && at.offset + chunk.length == file.size) {
      at.withheldAt = file.size;
    } else {
      emitLines(file, at, chunk, end);
    }
  }

  private static int afterLastLine(byte[] chunk) {
    int end = chunk.length;
    while (end > 0 && chunk[end - 1] != '\n') {
      end--;
    }
    return end;
  }

  private void refuse(Staging.File file, Position at, String flaw) throws IOException {
    synchronized (out.getCheckpointLock()) {
      if (!at.isRefused) {
        journal.add(1, "rejected", "decode", file.name(), "the file cannot be read: " + flaw + Judge.ADVICE, "");
      }
      at.offset = file.size;
      at.isRefused = at.hasMoved = true;
    }
  }

  private void skipLongLine(Staging.File file, Position at, byte[] chunk) throws IOException {
    int stop = endOfLine(chunk, 0, chunk.length);
    synchronized (out.getCheckpointLock()) {
      if (!at.isInLongLine) {
        journal.add(1, "rejected", "decode", file.name() + ":" + ++at.line, "the line is longer than 64 MiB", "");
      }
      at.offset += Math.min(stop + 1, chunk.length);
      at.isInLongLine = stop == chunk.length;
      at.hasMoved = true;
    }
  }

  private static int endOfLine(byte[] chunk, int start, int end) {
    int stop = start;
    while (stop < end && chunk[stop] != '\n') {
      stop++;
    }
    return stop;
  }

  private void emitLines(Staging.File file, Position at, byte[] chunk, int end) throws IOException {
    for (int start = 0; start < end && !isCancelled; Thread.yield()) {
      synchronized (out.getCheckpointLock()) {
        for (int i = 0; i < STRIDE && start < end; i++) {
          int stop = endOfLine(chunk, start, end);
          at.line++;
          Row row = judge.admit(chunk, start, stop, at.watermark, watermark, () -> file.name() + ":" + at.line);
          at.watermark = Math.max(at.watermark, judge.implied);
          if (row != null) {
            emit(row);
          }
          at.offset += Math.min(stop + 1, end) - start;
          start = stop + 1;
        }
        at.hasMoved = true;
      }
    }
  }

  @Override
  void restore(long[] saved) {
    if (isOwn(saved[0])) {
      Position at = new Position();
      at.offset = saved[1];
      at.line = saved[2];
      at.watermark = saved[3];
      at.isRefused = saved[4] != 0;
      at.isInLongLine = saved[5] != 0;
      positions.put(saved[0], at);
    }
  }

  @Override
  void save(ListState<long[]> saved) throws Exception {
    for (Map.Entry<Long, Position> file : positions.entrySet()) {
      Position at = file.getValue();
      saved.add(new long[] {
          file.getKey(), at.offset, at.line, at.watermark, at.isRefused ? 1 : 0, at.isInLongLine ? 1 : 0});
      if (at.hasMoved) {
        journal.add(1, "read", file.getKey(), at.offset, at.watermark);
        at.hasMoved = false;
      }
      Object[] unseen = at.unseen;
      if (unseen != null) {
        journal.add(1, unseen);
      }
    }
    if (input.isClocked() && !Long.valueOf(watermark).equals(reportedWatermark)) {
      TaskInfo task = getRuntimeContext().getTaskInfo();
      reportedWatermark = watermark;
      journal.add(1, "passed", task.getIndexOfThisSubtask(), task.getNumberOfParallelSubtasks(), watermark);
    }
  }
}
