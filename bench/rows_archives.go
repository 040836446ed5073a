//go:build bench

package main

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"github.com/bale/bale/codec"
	"github.com/bale/bale/format/seqfile"
	"github.com/bale/bale/format/writable"
	"github.com/bale/bale/interop/oracle"
)

// sequenceFiles are 5,000 block-compressed files of LongWritable to Text.
func sequenceFiles(c codec.Codec, records int) dataset {
	return dataset{fmt.Sprintf("seq-%s-%d", c, records), func(_ *session, dir string) error {
		var id int64
		return writeEvents(5000, records, func(i int, body []byte) error {
			var file bytes.Buffer
			w, err := seqfile.NewWriter(&file, seqfile.Header{Key: writable.Long, Value: writable.Text, Codec: c}, seqfile.Options{})
			if err != nil {
				return err
			}
			for line := range bytes.Lines(body) {
				_ = w.Append(writable.AppendLong(nil, id), writable.AppendText(nil, line[:len(line)-1])) // Close repeats an error
				id++
			}
			return errors.Join(w.Close(), os.WriteFile(filepath.Join(dir, fmt.Sprintf("part-%05d", i)), file.Bytes(), 0o644))
		})
	}}
}

func sequenceFileRow(c codec.Codec, records int) row {
	return row{
		name:  fmt.Sprintf("SequenceFile: %s, %d records a file", c, records),
		data:  []dataset{sequenceFiles(c, records)},
		setup: withJava(oracle.Hadoop),
		bale:  `bale compact "$IN" --output "$OUT"`,
		peers: []peer{
			{name: "Java appendRaw", run: `java SequenceFiles copy "$IN" "$OUT/all"`},
			{name: "Java rewrite", run: `java SequenceFiles rewrite "$IN" "$OUT/all"`},
		},
		got: `bale cat "$OUT"`, want: `bale cat "$IN"`,
		faster: 5,
	}
}

var _ = register(sequenceFileRow(codec.Snappy, 1000), sequenceFileRow(codec.Snappy, 100), sequenceFileRow(codec.Deflate, 100))

// packRow times one format. javaCodec is the codec as Hadoop's writer names it.
func packRow(name, suffix string, c codec.Codec, javaPeer, javaCodec string) row {
	archive := `"$OUT/x.` + suffix + `"`
	return row{
		name:  "pack: " + name,
		data:  []dataset{text},
		setup: withJava(oracle.Hadoop),
		bale:  `bale pack "$IN" ` + archive + ` --codec ` + c.Name(),
		peers: []peer{
			{name: javaPeer, run: `java Archives pack "$IN" ` + archive + ` '` + javaCodec + `'`},
			{name: "tar", run: `tar -C "$IN" -cf "$OUT/x.tar" .`, reference: true},
		},
		got: `bale unpack ` + archive + ` "$OUT/back" >/dev/null; IN="$OUT/back"; ` + catInput, want: catInput,
		faster: 5,
	}
}

func unpackRow(name, suffix string, c codec.Codec, javaPeer string) row {
	packed := scripted("packed-"+suffix+"-"+c.Name(), `bale pack "$DATA/text" "$1/x.`+suffix+`" --codec `+c.Name()+` >/dev/null`, text)
	return row{
		name:  "unpack: " + name,
		data:  []dataset{packed, text},
		setup: withJava(oracle.Hadoop),
		bale:  `bale unpack "$IN/x.` + suffix + `" "$OUT/tree"`,
		peers: []peer{
			{name: javaPeer, run: `java Archives unpack "$IN/x.` + suffix + `" "$OUT/tree"`},
			{name: "cp", run: `cp -R "$DATA/text" "$OUT/tree"`, reference: true},
		},
		got: `IN="$OUT/tree"; ` + catInput, want: `IN="$DATA/text"; ` + catInput,
		faster: 5,
	}
}

// Without Hadoop's native library, `hadoop archive` and HarFileSystem fork to learn permissions.
var _ = register(
	packRow("SequenceFile, snappy", "seq", codec.Snappy, "SequenceFile.Writer", codec.Snappy.Class()),
	packRow("TFile, deflate", "tfile", codec.Deflate, "TFile.Writer", "gz"),
	packRow("HAR", "har", codec.None, "hadoop archive, local runner", ""),
	unpackRow("SequenceFile, snappy", "seq", codec.Snappy, "SequenceFile.Reader"),
	unpackRow("TFile, deflate", "tfile", codec.Deflate, "TFile.Reader"),
	unpackRow("HAR", "har", codec.None, "HarFileSystem"),
)

// millionFiles lie in one directory, the hard case for a HAR: their names share one line.
var millionFiles = textFiles("text1m", 1_000_000, 1)

func millionRows(suffix string) []row {
	const member = "e-654321.log"
	packed := scripted("packed-1m-"+suffix, `bale pack "$DATA/text1m" "$1/x.`+suffix+`" >/dev/null`, millionFiles)
	return []row{{
		name: "pack a million members: " + suffix,
		data: []dataset{millionFiles},
		bale: `bale pack "$IN" "$OUT/x.` + suffix + `"`,
		got:  `bale ls "$OUT/x.` + suffix + `" | wc -l`, want: `echo 1000000`,
		memory: 512e6,
	}, {
		name: "fetch one of a million: " + suffix,
		data: []dataset{packed},
		bale: `bale cat "$IN/x.` + suffix + `/` + member + `" >"$OUT/member"`,
		got:  `cat "$OUT/member"`, want: `cat "$DATA/text1m/` + member + `"`,
		within: 100 * time.Millisecond,
	}}
}

var _ = register(millionRows("har")...) && register(millionRows("map")...) && register(millionRows("tfile")...)
