import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.DataOutputStream;
import java.io.FileOutputStream;
import java.io.IOException;
import java.security.MessageDigest;
import java.security.PrivilegedExceptionAction;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import java.util.Random;
import org.apache.hadoop.crypto.key.KeyProvider;
import org.apache.hadoop.fs.FSDataOutputStream;
import org.apache.hadoop.fs.FileStatus;
import org.apache.hadoop.fs.FileSystem;
import org.apache.hadoop.fs.Path;
import org.apache.hadoop.hdfs.DFSTestUtil;
import org.apache.hadoop.io.compress.CompressionCodecFactory;
import org.apache.hadoop.security.Credentials;
import org.apache.hadoop.security.UserGroupInformation;

/** What Hadoop's own client does to, and sees of, the cluster of MiniCluster. */
public final class HdfsFixtures {
  private static final Map<String, FSDataOutputStream> open = new HashMap<>();

  /** Writes random bytes in blocks of the given size, and returns their SHA-256. */
  public static String writeRandom(String path, int size, int replication, long blockSize) throws Exception {
    byte[] data = new byte[size];
    new Random(size).nextBytes(data);
    try (var out = MiniCluster.fs.create(new Path(path), false, 4096, (short) replication, blockSize)) {
      out.write(data);
    }
    return sha256(data);
  }

  /** Returns the SHA-256 of a file. */
  public static String digest(String path) throws Exception {
    try (var in = MiniCluster.fs.open(new Path(path))) {
      return sha256(in.readAllBytes());
    }
  }

  private static String sha256(byte[] data) throws Exception {
    return HexFormat.of().formatHex(MessageDigest.getInstance("SHA-256").digest(data));
  }

  /** Returns the sorted lines of the files that a job would read in a directory. */
  public static List<String> records(String dir) throws IOException {
    var codecs = new CompressionCodecFactory(MiniCluster.client());
    var lines = new ArrayList<String>();
    for (FileStatus file : MiniCluster.fs.listStatus(new Path(dir), p -> !p.getName().matches("[._].*"))) {
      var codec = codecs.getCodec(file.getPath());
      try (var raw = MiniCluster.fs.open(file.getPath()); var in = codec == null ? raw : codec.createInputStream(raw)) {
        new String(in.readAllBytes(), UTF_8).lines().forEach(lines::add);
      }
    }
    Collections.sort(lines);
    return lines;
  }

  /** Returns each block's offset, length and sorted rack/host pairs. */
  public static List<String> blocks(String path) throws IOException {
    var lines = new ArrayList<String>();
    for (var block : MiniCluster.fs.getClient().getLocatedBlocks(path, 0, Long.MAX_VALUE).getLocatedBlocks()) {
      var places = new ArrayList<String>();
      for (var node : block.getLocations()) {
        places.add(node.getNetworkLocation() + "/" + node.getHostName());
      }
      Collections.sort(places);
      lines.add(block.getStartOffset() + " " + block.getBlockSize() + " " + String.join(" ", places));
    }
    return lines;
  }

  /** Creates or appends to a file, flushes, and keeps it open, as Flume does. */
  public static void keepOpen(String name, String text) throws IOException {
    var path = new Path(name);
    var out = MiniCluster.fs.exists(path) ? MiniCluster.fs.append(path) : MiniCluster.fs.create(path);
    out.write(text.getBytes(UTF_8));
    out.hflush();
    open.put(name, out);
  }

  public static void close(String name) throws IOException {
    open.remove(name).close();
  }

  /** Damages, on disk, the first block of a file on the first DataNodes. */
  public static void corrupt(String path, int dataNodes) throws Exception {
    var block = DFSTestUtil.getFirstBlock(MiniCluster.fs, new Path(path));
    for (int i = 0; i < dataNodes; i++) {
      MiniCluster.dfs.corruptReplica(i, block);
    }
  }

  /** Makes an empty directory an encryption zone, under a new key. */
  public static void encrypt(String dir, int bits) throws Exception {
    var path = new Path(dir);
    var options = new KeyProvider.Options(MiniCluster.client()).setBitLength(bits);
    MiniCluster.fs.getClient().getKeyProvider().createKey(path.getName(), options);
    MiniCluster.fs.createEncryptionZone(path, path.getName());
  }

  /** Gives a directory the one built-in erasure coding policy that fits three DataNodes. */
  public static void erasureCode(String dir) throws IOException {
    MiniCluster.fs.enableErasureCodingPolicy("XOR-2-1-1024k");
    MiniCluster.fs.setErasureCodingPolicy(new Path(dir), "XOR-2-1-1024k");
  }

  /** Takes a snapshot of a directory. */
  public static void snapshot(String dir, String name) throws IOException {
    MiniCluster.fs.allowSnapshot(new Path(dir));
    MiniCluster.fs.createSnapshot(new Path(dir), name);
  }

  /** Limits the names and bytes below a directory; -1 lifts a limit. */
  public static void setQuota(String dir, long names, long bytes) throws IOException {
    MiniCluster.fs.setQuota(new Path(dir), names, bytes);
  }

  /** Writes a file with a delegation token of a keytab's user, in the format WRITABLE or PROTOBUF. */
  public static void fetchToken(String user, String keytab, String file, String format) throws Exception {
    var credentials = new Credentials();
    UserGroupInformation.loginUserFromKeytabAndReturnUGI(user, keytab).doAs((PrivilegedExceptionAction<Object>) () -> {
      try (var fs = FileSystem.newInstance(MiniCluster.client())) {
        return fs.addDelegationTokens("hdfs", credentials);
      }
    });
    try (var out = new DataOutputStream(new FileOutputStream(file))) {
      credentials.writeTokenStorageToStream(out, Credentials.SerializedFormat.valueOf(format));
    }
  }

  /** Cancels the tokens of a file. */
  public static void cancelTokens(String file) throws Exception {
    for (var token : Credentials.readTokenStorageFile(new java.io.File(file), MiniCluster.client()).getAllTokens()) {
      token.cancel(MiniCluster.client());
    }
  }
}
