import java.io.FileOutputStream;
import java.io.IOException;
import java.lang.instrument.ClassDefinition;
import java.lang.instrument.Instrumentation;
import java.util.jar.Attributes;
import java.util.jar.JarOutputStream;
import java.util.jar.Manifest;
import javassist.ClassPool;

/**
 * Makes a JVM bind to the loopback address wherever it asks for all interfaces. An application
 * master has 0.0.0.0 written into its three servers, and no setting changes that.
 */
public final class LoopbackAgent {
  /** Writes the agent's jar and returns the JVM's option. The classes come from the classpath. */
  static String option(String jar) throws IOException {
    var manifest = new Manifest();
    manifest.getMainAttributes().put(Attributes.Name.MANIFEST_VERSION, "1.0");
    manifest.getMainAttributes().putValue("Premain-Class", LoopbackAgent.class.getName());
    manifest.getMainAttributes().putValue("Can-Redefine-Classes", "true");
    new JarOutputStream(new FileOutputStream(jar), manifest).close();
    return "-javaagent:" + jar;
  }

  public static void premain(String arguments, Instrumentation jvm) throws Exception {
    var net = ClassPool.getDefault().get("sun.nio.ch.Net");
    net.getMethod("bind", "(Ljava/net/ProtocolFamily;Ljava/io/FileDescriptor;Ljava/net/InetAddress;I)V")
        .insertBefore("if ($3.isAnyLocalAddress()) $3 = java.net.InetAddress.getLoopbackAddress();");
    jvm.redefineClasses(new ClassDefinition(Class.forName(net.getName()), net.toBytecode()));
  }
}
