//go:build bench

package main

import (
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strconv"

	"github.com/bale/bale/interop/oracle"
)

var _ = register(copiedAndInPlace("", row{
	name:  "orc",
	data:  []dataset{orcTiny},
	setup: withJava(oracle.Hadoop),
	peers: []peer{{name: "OrcFile.mergeFiles", run: `java OrcOracle "$IN" "$OUT/all.orc"`}},
	check: sameRows("OrcOracle.fingerprint"), faster: 5,
})...)

// Snappy is what Spark writes; deflate, what Hive does when it compresses.
// Blocks of 100 records are copied, and those of 20 are joined and compressed again.
var _ = register(slices.Concat(
	avroRows("avro, snappy", "snappy", 100),
	avroRows("avro, deflate", "deflate", 100),
	avroRows("avro, deflate, 20 records a file", "deflate", 20)[:1],
)...)

func avroRows(name, codec string, records int) []row {
	return copiedAndInPlace("", row{
		name:  name,
		data:  []dataset{avroFiles(codec, 5000, records)},
		setup: withJava(oracle.Hadoop),
		peers: []peer{
			{name: "Java block copy", run: `java AvroPeer copy "$IN" "$OUT/all.avro"`},
			{name: "Java rewrite", run: `java AvroPeer rewrite "$IN" "$OUT/all.avro"`},
		},
		check: sameRows("AvroOracle.fingerprint"), faster: 5,
	})
}

func avroFiles(codec string, files, rows int) dataset {
	return dataset{fmt.Sprintf("avro-%s-%dx%d", codec, files, rows), func(s *session, dir string) error {
		if err := withJava(oracle.Hadoop)(s); err != nil {
			return err
		}
		lines := eventLines(files * rows)
		defer lines.Close()
		return s.pipe(lines, nil, `java AvroPeer write "$@"`, dir, codec, strconv.Itoa(rows))
	}}
}

// sameRows returns a check that $OUT holds one file, in which a Java method finds the rows of $IN.
func sameRows(method string) func(*session) error {
	return func(s *session) error {
		defer oracle.Hadoop.Close()
		inputs, _ := filepath.Glob(filepath.Join(s.vars["IN"], "[^._]*"))
		outputs, _ := filepath.Glob(filepath.Join(s.vars["OUT"], "[^._]*"))
		want, wantErr := oracle.Hadoop.Call(method, inputs)
		got, gotErr := oracle.Hadoop.Call(method, outputs)
		if err := errors.Join(wantErr, gotErr); err != nil {
			return err
		}
		if len(outputs) != 1 || got != want {
			return fmt.Errorf("%d outputs hold %s; want one with %s", len(outputs), got, want)
		}
		return nil
	}
}
