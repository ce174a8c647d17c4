package millrace;

import java.io.FileNotFoundException;
import java.io.IOException;
import java.io.InputStream;
import java.io.Serializable;
import java.util.List;
import java.util.zip.CRC32;
import org.apache.flink.core.fs.FSDataInputStream;
import org.apache.flink.core.fs.Path;
import org.apache.flink.runtime.execution.SuppressRestartsException;

/** A view's folder, as one deployment sees it. Go's package flink describes what is in it. */
public final class Staging implements Serializable {
  public String folder;
  public long epoch;

  public static final class Manifest {
    public long epoch;
    public List<Supply> inputs = List.of();
  }

  public static final class Supply {
    public long pieces;
    public long watermark;
    public List<File> files = List.of();
  }

  public static final class File {
    public long number;
    public String path;
    public long size;
    public boolean whole;
    public int headBytes;
    public long head;

    String name() {
      return path.replaceFirst("^file://", "");
    }

    /** Reports whether what is at the path is still the file that was listed. */
    boolean isStartOf(InputStream in) throws IOException {
      CRC32 sum = new CRC32();
      sum.update(in.readNBytes(headBytes));
      return sum.getValue() == head;
    }
  }

  Path output(String name) {
    return new Path(folder + "/" + epoch + "/out/" + name);
  }

  FSDataInputStream piece(int input, long number) throws IOException {
    return open(folder + "/in/" + input + "." + number);
  }

  static FSDataInputStream open(String location) throws IOException {
    Path path = new Path(location);
    return path.getFileSystem().open(path);
  }

  /** Ends the job for good if its view has been dropped, or another job has taken over. */
  Manifest manifest() throws IOException {
    Manifest manifest;
    try (InputStream text = open(folder + "/manifest.json")) {
      manifest = Job.JSON.readValue(text, Manifest.class);
    } catch (FileNotFoundException gone) {
      throw new SuppressRestartsException(gone);
    }
    if (manifest.epoch > epoch) {
      throw new SuppressRestartsException(new IOException("a later deployment has taken over"));
    }
    return manifest;
  }
}
