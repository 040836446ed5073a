import java.io.File;
import java.io.FileOutputStream;
import java.net.InetAddress;
import java.util.List;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.mapreduce.v2.MiniMRYarnCluster;
import org.apache.hadoop.security.UserGroupInformation;
import org.apache.hadoop.yarn.api.records.ApplicationId;

/** YARN with two NodeManagers and a job history server, over the HDFS of MiniCluster. */
public final class MiniYarn {
  private static MiniMRYarnCluster yarn;

  /** Starts it, and adds its settings to the clients' directory. Containers' JVMs get the options. */
  public static void start(String dir, String jvmOptions) throws Exception {
    System.setProperty("test.build.data", dir + "/yarn");
    System.setProperty("java.io.tmpdir", dir);
    bindToLoopbackByDefault();
    var site = new Configuration(false);
    MiniCluster.set(site,
        "mapreduce.framework.name=yarn",
        "mapreduce.application.classpath=" + System.getProperty("java.class.path"),
        "yarn.application.classpath=" + dir + "/conf",
        "yarn.app.mapreduce.am.staging-dir=/tmp/yarn",
        "yarn.app.mapreduce.am.resource.mb=1024",
        "yarn.app.mapreduce.am.command-opts=-Xmx512m " + LoopbackAgent.option(dir + "/loopback.jar"),
        "yarn.app.mapreduce.am.scheduler.heartbeat.interval-ms=200",
        "yarn.resourcemanager.connect.max-wait.ms=60000",
        "mapreduce.client.progressmonitor.pollinterval=200",
        "mapreduce.client.completion.pollinterval=200",
        "mapreduce.client.submit.file.replication=1");
    var conf = MiniCluster.client();
    MiniCluster.set(conf,
        "hadoop.http.temp.dir=", // the KMS names one, which servers that start together would fight over
        "hadoop.proxyuser.ann.hosts=*", // the ResourceManager replaces the NameNode's list, which is static
        "hadoop.proxyuser.ann.users=bob",
        "yarn.minicluster.yarn.nodemanager.resource.memory-mb=5120",
        "yarn.nodemanager.disk-health-checker.enable=false",
        "yarn.nodemanager.admin-env.JAVA_HOME=" + System.getProperty("java.home"),
        "yarn.nodemanager.admin-env.JAVA_TOOL_OPTIONS=" + jvmOptions,
        "yarn.resourcemanager.nodemanagers.heartbeat-interval-ms=200",
        "yarn.scheduler.capacity.maximum-am-resource-percent=1",
        "yarn.scheduler.capacity.root.queues=default,etl",
        "yarn.scheduler.capacity.root.default.capacity=50",
        "yarn.scheduler.capacity.root.default.user-limit-factor=2",
        "yarn.scheduler.capacity.root.etl.capacity=50",
        "yarn.scheduler.capacity.root.etl.user-limit-factor=2");
    if (UserGroupInformation.isSecurityEnabled()) {
      Configuration.addDefaultResource("conf/core-site.xml"); // where localizers find the name service
      for (String server : List.of("yarn.resourcemanager", "yarn.nodemanager", "mapreduce.jobhistory")) {
        site.set(server + ".principal", "hdfs/localhost@BALE.TEST");
        conf.set(server + ".keytab", dir + "/servers.keytab");
      }
    }
    site.forEach(property -> conf.set(property.getKey(), property.getValue()));
    MiniCluster.shell("-mkdir", "-p", "/tmp/yarn");
    MiniCluster.shell("-chmod", "1777", "/tmp/yarn");
    yarn = new MiniMRYarnCluster("yarn", 2);
    yarn.init(conf);
    yarn.start();
    yarn.getConfig().getValByRegex("^(yarn.resourcemanager|mapreduce.jobhistory)\\.(scheduler\\.|webapp\\.)?address$").forEach(site::set);
    for (String name : List.of("yarn-site.xml", "mapred-site.xml")) {
      try (var out = new FileOutputStream(new File(dir, "conf/" + name))) {
        site.writeXml(out);
      }
    }
  }

  /** The shuffle handler takes only a port, and listens on what the JDK gives as the wildcard. */
  private static void bindToLoopbackByDefault() throws ReflectiveOperationException {
    var holder = InetAddress.class.getDeclaredField("impl");
    holder.setAccessible(true);
    Object addresses = holder.get(null);
    var wildcard = addresses.getClass().getDeclaredField("anyLocalAddress");
    wildcard.setAccessible(true);
    wildcard.set(addresses, InetAddress.getLoopbackAddress());
  }

  /** Returns an application's queue and state. */
  public static String describe(String id) {
    var application = yarn.getResourceManager().getRMContext().getRMApps().get(ApplicationId.fromString(id));
    return application.getQueue() + " " + application.getState();
  }
}
