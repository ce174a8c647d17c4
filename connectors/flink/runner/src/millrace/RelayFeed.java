package millrace;

import java.io.BufferedInputStream;
import java.io.DataInputStream;
import java.io.IOException;
import org.apache.flink.api.common.state.ListState;
import org.apache.flink.types.Row;
import org.apache.flink.types.RowKind;

/** Reads the change log that Millrace writes for an input, one numbered piece after another. */
final class RelayFeed extends Feed {
  /** A checkpoint can come only between so many records. */
  private static final int STRIDE = 256;

  /** The piece that is being read, and how many of its records have been. */
  private long piece, records;
  private long reported = -1;

  RelayFeed(Staging staging, Job.Input input, int place) {
    super(staging, input, place);
  }

  @Override
  boolean read(Staging.Supply supply) throws IOException {
    boolean isBehind = piece < supply.pieces;
    while (piece < supply.pieces && !isCancelled) {
      try (DataInputStream in = new DataInputStream(new BufferedInputStream(staging.piece(place, piece), 1 << 16))) {
        for (long skipped = 0; skipped < records; skipped++) {
          in.readLong();
          Records.read(in);
        }
        while (!isCancelled && readStride(in)) {
          Thread.yield();
        }
      }
    }
    return isBehind;
  }

  /** Returns false at the end of the piece, which is a record of no weight that holds the watermark. */
  private boolean readStride(DataInputStream in) throws IOException {
    synchronized (out.getCheckpointLock()) {
      for (int i = 0; i < STRIDE; i++) {
        long weight = in.readLong();
        Object[] values = Records.read(in);
        if (weight == 0) {
          pass((Long) values[0]);
          piece++;
          records = 0;
          return false;
        }
        for (long copies = Math.abs(weight); copies > 0; copies--) {
          emit(Row.ofKind(weight > 0 ? RowKind.INSERT : RowKind.DELETE, values));
        }
        records++;
      }
      return true;
    }
  }

  @Override
  void restore(long[] position) {
    piece = position[0];
    records = position[1];
  }

  @Override
  void save(ListState<long[]> positions) throws Exception {
    positions.add(new long[] {piece, records});
    if (reported != piece) {
      journal.add(1, "relayed", reported = piece);
    }
  }
}
