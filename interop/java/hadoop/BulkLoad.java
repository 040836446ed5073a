import java.io.BufferedOutputStream;
import java.io.DataOutputStream;
import java.io.File;
import java.io.IOException;
import java.nio.file.Files;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.EnumSet;
import java.util.List;
import org.apache.hadoop.crypto.CryptoProtocolVersion;
import org.apache.hadoop.fs.CreateFlag;
import org.apache.hadoop.fs.StorageType;
import org.apache.hadoop.fs.permission.FsPermission;
import org.apache.hadoop.hdfs.protocol.ExtendedBlock;
import org.apache.hadoop.hdfs.server.datanode.BlockMetadataHeader;
import org.apache.hadoop.hdfs.server.datanode.DataNode;
import org.apache.hadoop.hdfs.server.namenode.EditLogFileOutputStream;
import org.apache.hadoop.io.EnumSetWritable;
import org.apache.hadoop.util.DataChecksum;

/**
 * Fills the cluster of MiniCluster with small files, from inside. A client's write of one starts six
 * threads and waits for a dozen syncs; this leaves the same files and replicas without either.
 */
public final class BulkLoad {
  private static final String CLIENT = "bulk-load";
  private static final long BLOCK_SIZE = 128 << 20;
  /** The NameNode reserves a whole block's space for each file until it is complete. */
  private static final int BATCH = 32;

  private record Loaded(String path, long inode, ExtendedBlock block) {}

  /** Copies the files of a local directory, none empty or larger than a block, to every DataNode. */
  public static void copy(String from, String to) throws Exception {
    var files = Arrays.stream(new File(from).listFiles()).sorted().toList();
    EditLogFileOutputStream.setShouldSkipFsyncForTesting(true);
    try {
      for (int first = 0; first < files.size(); first += BATCH) {
        var batch = new ArrayList<Loaded>();
        for (File file : files.subList(first, Math.min(first + BATCH, files.size()))) {
          batch.add(load(Files.readAllBytes(file.toPath()), to + "/" + file.getName()));
        }
        complete(batch);
      }
    } finally {
      EditLogFileOutputStream.setShouldSkipFsyncForTesting(false);
    }
  }

  private static Loaded load(byte[] content, String path) throws IOException {
    var names = MiniCluster.dfs.getNameNodeRpc();
    var nodes = MiniCluster.dfs.getDataNodes();
    long inode = names.create(path, new FsPermission("644"), CLIENT, new EnumSetWritable<>(EnumSet.of(CreateFlag.CREATE)),
        true, (short) nodes.size(), BLOCK_SIZE, CryptoProtocolVersion.supported(), null, null).getFileId();
    var block = names.addBlock(path, CLIENT, null, null, inode, null, null).getBlock();
    block.setNumBytes(content.length);
    var checksum = DataChecksum.newDataChecksum(DataChecksum.Type.CRC32C, 512);
    byte[] sums = new byte[checksum.getChecksumSize(content.length)];
    checksum.calculateChunkedSums(content, 0, content.length, sums, 0);
    for (DataNode node : nodes) {
      try (var handler = node.getFSDataset().createRbw(StorageType.DISK, null, block, false);
          var streams = handler.getReplica().createStreams(true, checksum)) {
        var meta = new DataOutputStream(new BufferedOutputStream(streams.getChecksumOut()));
        BlockMetadataHeader.writeHeader(meta, checksum);
        meta.write(sums);
        meta.flush();
        streams.getDataOut().write(content);
        handler.getReplica().setNumBytes(content.length);
        node.getFSDataset().finalizeBlock(block, false);
      }
    }
    return new Loaded(path, inode, block);
  }

  private static void complete(List<Loaded> batch) throws Exception {
    for (DataNode node : MiniCluster.dfs.getDataNodes()) {
      for (Loaded file : batch) {
        node.notifyNamenodeReceivedBlock(file.block, null, node.getFSDataset().getVolume(file.block).getStorageID(), false);
      }
    }
    for (Loaded file : batch) {
      while (!MiniCluster.dfs.getNameNodeRpc().complete(file.path, CLIENT, file.block, file.inode)) {
        Thread.sleep(1);
      }
    }
  }
}
