//go:build bench

package main

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"

	"github.com/bale/bale/commit"
	"github.com/bale/bale/interop/cluster"
)

var (
	tenFiles = textFiles("text10", 10, 100)
	text2000 = textFiles("text2000", 2000, 100)
	hugeFile = textFiles("text-huge", 1, 8_000_000)
	// realFiles are the corpus's CSV, JSON, logs, XML and prose.
	realFiles = scripted("real", `cp -R "$BALE_CORPUS"/real/*-*/ "$1"`)
	// noise is 20,000 lines of random bytes, each a file.
	noise = scripted("noise", `set +o pipefail
		tr -d '\000-\037' </dev/urandom | head -c 240000000 | fold -b -w 11999 | split -l 1 -a 5 -d --additional-suffix .log - "$1/e-"`)
	partitions = dataset{"partitions", writePartitions}
)

// writePartitions writes 10,000 directories of ten CSV files.
func writePartitions(_ *session, root string) error {
	const header = "a,b,c,d,e,f,g,h,i\n"
	return writeEvents(100_000, 10, func(i int, body []byte) error {
		dir := filepath.Join(root, fmt.Sprintf("day=%03d/shop=%02d", i/1000, i/10%100))
		if err := os.MkdirAll(dir, 0o755); err != nil {
			return err
		}
		rows := append([]byte(header), bytes.ReplaceAll(body, []byte("\t"), []byte(","))...)
		return os.WriteFile(filepath.Join(dir, fmt.Sprintf("part-%d.csv", i%10)), rows, 0o644)
	})
}

// inBulk leaves out the steps that write an object for each file, or need a step that does, and those that list
// versions, for which SeaweedFS walks the whole directory each time.
var inBulk = without(steps, "unpack", "compress", "index", "decompress", "compact", "undo", "vacuum")

var tours = []tour{
	{name: "10 files", data: tenFiles},
	{name: "20,000", data: text},
	{name: "200,000", data: textTenfold},
	{name: "API, 10", data: tenFiles, api: true},
	{name: "API, 20,000", data: text, api: true},
	{name: "API, 200,000", data: textTenfold, api: true},
	{name: "real files", data: realFiles},
	{name: "10,000 partitions", data: partitions},
	{name: "incompressible", data: noise},
	{name: "one file of 1 GB", data: hugeFile},
	{name: "HDFS, 10", data: tenFiles, store: onCluster},
	{name: "HDFS, 20,000", data: text, store: onCluster},
	{name: "HDFS, 200,000", data: textTenfold, store: onOneReplica},
	{name: "HDFS, API, 10", data: tenFiles, store: onCluster, api: true},
	{name: "HDFS, API, 2,000", data: text2000, store: onCluster, api: true},
	{name: "HDFS, API, 200,000", data: textTenfold, store: onOneReplica, api: true},
	{name: "S3, 10", data: tenFiles, store: inBucket},
	{name: "S3, 20,000", data: text, store: inBucket},
	{name: "S3, 200,000", data: textTenfold, store: inBucket, load: loadBucket, steps: inBulk},
	{name: "S3, API, 10", data: tenFiles, store: inBucket, api: true},
	{name: "S3, API, 2,000", data: text2000, store: inBucket, api: true},
	{name: "S3, API, 200,000", data: textTenfold, store: inPlainBucket, steps: withoutUndo, api: true},
}

func onCluster(s *session) error {
	c, err := startHDFS()
	if err == nil {
		s.workOn(c)
	}
	return err
}

// onOneReplica spares the servers two thirds of the work of writing a file.
func onOneReplica(s *session) error {
	c, err := cluster.Start(cluster.Options{Fast: true, Properties: []string{"dfs.replication=1"}})
	if err == nil {
		s.onClose(func() { _ = c.Close() })
		s.workOn(c)
	}
	return err
}

func (s *session) workOn(c *cluster.Cluster) {
	s.setAll(append([]string{"WORK=" + c.URL + "/tour-" + commit.NewID()}, c.Env...))
}

func loadBucket(s *session) error { return s.run(`rclone copy "$IN" s3:bench/tour/tree` + rcloneFlags) }

func inBucket(s *session) error      { return workInBucket(s, true) }
func inPlainBucket(s *session) error { return workInBucket(s, false) }

func workInBucket(s *session, versioned bool) error {
	s.set("WORK", "s3://bench/tour")
	if err := startS3(s, versioned); err != nil {
		return err
	}
	return s.run(`bale pack "$ROOT/sample" s3://bench/first.seq`) // the server takes seconds over its first write
}
