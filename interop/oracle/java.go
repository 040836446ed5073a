package oracle

import (
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
)

// A Java is a directory under interop/java: a pom.xml and the sources that are compiled against it.
type Java struct {
	// Flags are those of the JVM that Call starts. NewJava sets them to SmallJVM.
	Flags []string

	name      string
	classpath func() (string, error)

	mu     sync.Mutex
	server *server
}

// The classpaths that most tests use. Neither is resolved until it is needed.
var (
	Hadoop = NewJava("hadoop")
	Spark  = NewJava("spark")
)

// NewJava returns the classpath of interop/java/name.
func NewJava(name string) *Java {
	j := &Java{name: name, Flags: SmallJVM}
	j.classpath = sync.OnceValues(j.build)
	return j
}

// SmallJVM holds flags that favour a quick start over peak speed: for tests, not for timings.
var SmallJVM = []string{"-Xmx1g", "-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC"}

// Classpath resolves the jars and compiles the sources, unless the cache has them.
func (j *Java) Classpath() (string, error) { return j.classpath() }

// Command returns a command that runs a main class in a JVM of its own.
func (j *Java) Command(jvmFlags []string, class string, args ...string) (*exec.Cmd, error) {
	classpath, err := j.Classpath()
	if err != nil {
		return nil, err
	}
	cmd := exec.Command("java", slices.Concat(openModules(), jvmFlags, []string{class}, args)...)
	cmd.Env = append(os.Environ(), "CLASSPATH="+classpath, "LC_ALL=C.UTF-8", "SPARK_LOCAL_IP=127.0.0.1")
	return cmd, nil
}

// openModules returns the flags with which Hadoop and Spark reach the JDK's internals.
func openModules() []string {
	flags := []string{"--enable-native-access=ALL-UNNAMED", "--sun-misc-unsafe-memory-access=allow"}
	for name := range strings.FieldsSeq(`java.io java.lang java.lang.invoke java.lang.reflect java.net java.nio
		java.util java.util.concurrent java.util.concurrent.atomic java.util.regex sun.nio.ch sun.nio.cs sun.util.calendar`) {
		flags = append(flags, "--add-opens=java.base/"+name+"=ALL-UNNAMED")
	}
	return flags
}

func (j *Java) build() (string, error) {
	shared, err := Path("interop", "java")
	if err != nil {
		return "", err
	}
	dir := filepath.Join(shared, j.name)
	jars, err := resolveJars(filepath.Join(dir, "pom.xml"))
	if err != nil {
		return "", err
	}
	sources, err := filepath.Glob(filepath.Join(dir, "*.java"))
	if err != nil {
		return "", err
	}
	sources = append(sources, filepath.Join(shared, "Server.java"))
	key, err := contents(sources...)
	if err != nil {
		return "", err
	}
	classes, err := cached(j.name+"-classes", append(key, jars...), func(out string) error {
		return runAll(append([]string{
			"javac", "-J-XX:TieredStopAtLevel=1", "-J-XX:+UseSerialGC", "-proc:none", "--release", "25", "-cp", jars, "-d", out,
		}, sources...))
	})
	// The source directories are there for resources, such as the logging configuration.
	return strings.Join([]string{classes, dir, shared, jars}, string(os.PathListSeparator)), err
}

func resolveJars(pom string) (string, error) {
	key, err := contents(pom, filepath.Join(pom, "..", "..", "pom.xml"))
	if err != nil {
		return "", err
	}
	dir, err := cached("jars", key, func(dir string) error {
		return runAll([]string{
			"mvn", "-B", "-q", "-f", pom, "-Dmdep.outputFile=" + filepath.Join(dir, "classpath"),
			"enforcer:enforce", "dependency:build-classpath",
		})
	})
	if err != nil {
		return "", err
	}
	jars, err := os.ReadFile(filepath.Join(dir, "classpath"))
	return string(jars), err
}

// contents returns the bytes of the files, joined.
func contents(files ...string) (all []byte, _ error) {
	for _, file := range files {
		data, err := os.ReadFile(file)
		if err != nil {
			return nil, err
		}
		all = append(all, data...)
	}
	return all, nil
}
