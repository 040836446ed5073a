//go:build bench

package main

import (
	"errors"
	"path/filepath"
	"sync"

	"github.com/bale/bale/interop/cluster"
	"github.com/bale/bale/interop/oracle"
)

// The rows share one cluster, which ends with this process.
var startHDFS = sync.OnceValues(func() (*cluster.Cluster, error) { return cluster.Start(cluster.Options{Fast: true}) })

// withHDFS returns a setup after which $HDFS is the URL of a cluster, $HDFS_IN that of a copy of
// $IN on it, and `java Class` finds the classes of j.
func withHDFS(j *oracle.Java) func(*session) error {
	return func(s *session) error { return errors.Join(withHDFSInput(s), withJava(j)(s)) }
}

func withHDFSInput(s *session) error {
	c, err := startHDFS()
	if err != nil {
		return err
	}
	dir := "/data/" + filepath.Base(s.vars["IN"])
	s.setAll(append([]string{"HDFS=" + c.URL, "HDFS_IN=" + c.URL + dir}, c.Env...))
	if onHDFS[dir] {
		return s.run(restoreHDFSInput)
	}
	if _, err := c.Call("BulkLoad.copy", s.vars["IN"], dir); err != nil {
		return err
	}
	onHDFS[dir] = true
	// The servers compile their code as they go, which whoever runs first would pay for.
	return s.run(`for _ in 1 2; do bale cat "$HDFS_IN" >/dev/null; done`)
}

// onHDFS holds the directories that an earlier row has filled.
var onHDFS = map[string]bool{}

// restoreHDFSInput undoes the last run in place, if there was one.
const restoreHDFSInput = `bale undo "$HDFS_IN" --max-rpc -1 >/dev/null || true
	test "$(bale ls "$HDFS_IN" | wc -l)" -ge "$(ls "$IN" | wc -l)"`

// Spark only writes a copy, and that without syncing it or reading it back.
var sparkOnHDFS = []peer{
	{name: "warm Spark", before: restoreHDFSInput, run: `java SparkCoalesce "$HDFS_IN" "$HDFS/spark" 2`, selfTimed: true},
	{name: "Spark", before: restoreHDFSInput, run: `java SparkCoalesce "$HDFS_IN" "$HDFS/spark" 1`},
}

var _ = register(row{
	name:  "HDFS: scan",
	data:  []dataset{text},
	setup: withHDFS(oracle.Hadoop),
	bale:  `bale scan "$HDFS_IN"`,
	peers: []peer{{name: "hdfs dfs -ls -R", run: `java -cp "$HADOOP_CONF_DIR:$CLASSPATH" org.apache.hadoop.fs.FsShell -ls -R "$HDFS_IN"`}},
	got:   `bale scan --json "$HDFS_IN" | ` + countOf("bytes"), want: catInput + ` | wc -c | tr -d ' '`,

	faster: 5,
}, row{
	name:   "HDFS: pack",
	data:   []dataset{text},
	setup:  withHDFS(oracle.Hadoop),
	before: `echo "$HDFS/packed-$RANDOM$RANDOM.har" >"$OUT/url"`,
	bale:   `bale pack "$HDFS_IN" "$(cat "$OUT/url")"`,
	peers:  []peer{{name: "hadoop archive, local runner", run: `java Archives pack "$HDFS_IN" "$HDFS/java-$RANDOM$RANDOM.har" ''`}},
	got:    `bale cat "$(cat "$OUT/url")"`, want: `bale cat "$HDFS_IN"`,
	faster: 3,
}, row{
	name:   "HDFS: compact",
	data:   []dataset{text},
	setup:  withHDFS(oracle.Spark),
	before: `echo "$HDFS/copy-$RANDOM$RANDOM" >"$OUT/url"`,
	bale:   `bale compact "$HDFS_IN" --output "$(cat "$OUT/url")"`,
	peers:  sparkOnHDFS,
	got:    `bale cat "$(cat "$OUT/url")"`, want: catInput,
	faster: 3,
}, row{
	name:   "HDFS: compact in place",
	data:   []dataset{text},
	setup:  withHDFS(oracle.Spark),
	before: restoreHDFSInput,
	bale:   `bale compact "$HDFS_IN" --min-age 0`,
	peers:  sparkOnHDFS,
	got:    `bale ls "$HDFS_IN" | wc -l | xargs test 5 -ge; bale cat "$HDFS_IN"`, want: catInput,
	faster: 3,
})
