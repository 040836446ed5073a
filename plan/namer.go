package plan

import (
	"crypto/rand"
	"fmt"
	"math/big"
	"slices"
	"strings"

	"github.com/bale/bale/codec"
	"github.com/bale/bale/format/text"
)

// A Namer names the outputs of one directory. Its names sort in the order in which it gives them.
type Namer struct {
	// ID is eight lower-case letters that no other run uses.
	ID    string
	count int
}

// Gave reports whether name is that of an output of n's, or of an output that keeps a Hive bucket.
func (n *Namer) Gave(name string) bool {
	return strings.Contains(name, outputMark+n.ID) || strings.Contains(name, "_copy_9")
}

// Name returns the name of an output that starts with the records of first.
func (n *Namer) Name(first *File, buckets Buckets) string {
	name, _ := untag(first.Name())
	stem, suffix := splitName(name, first)
	tag := n.nextTag()
	switch b := bucketOf(name); {
	case b.engine == "Hive" && buckets == KeepBuckets:
		number, _ := rand.Int(rand.Reader, big.NewInt(100_000)) // never fails
		return fmt.Sprintf("%s_0_copy_9%05d%s", stem[:digitsAt(stem)], number, suffix)
	case b.engine == "Hive":
		stem = strings.Replace(stem, "_", "-", 1)
	case b.engine == "Presto" && buckets != KeepBuckets:
		stem = strings.Replace(stem, "_bucket-", "-", 1)
	case b.engine == "Spark":
		before, after, _ := strings.Cut(stem, "_"+b.id)
		if stem, suffix = before, after+suffix; buckets == KeepBuckets {
			suffix = "_" + b.id + suffix
		}
	}
	const longestName = 255 - len("..index.crc") // leaves room for sidecars
	if room := longestName - len(outputMark) - tagLength - len(suffix); len(stem) > room {
		stem = strings.ToValidUTF8(stem[:max(room, 1)], "")
	}
	return stem + outputMark + tag + suffix
}

// Renumber makes a name that another Namer with n's ID has given the next of n's own.
func (n *Namer) Renumber(name string) string {
	at := strings.LastIndex(name, outputMark+n.ID)
	if at < 0 { // it keeps a Hive bucket
		return name
	}
	at += len(outputMark)
	return name[:at] + n.nextTag() + name[at+tagLength:]
}

func (n *Namer) nextTag() string {
	tag := []byte(n.ID + "aaaa")
	for i, c := len(tag)-1, n.count; c > 0; i, c = i-1, c/26 {
		tag[i] = 'a' + byte(c%26)
	}
	n.count++
	return string(tag)
}

// innerCodecs are the names that writers put before a container's suffix, as in x.snappy.parquet.
var innerCodecs = strings.Fields(".snappy .gz .gzip .zstd .zstandard .zlib .deflate .lz4 .lz4raw .lz4hadoop .lzo .br .brotli .bzip2 .xz")

// splitName returns the stem of a name, and the suffixes that its output needs.
func splitName(name string, f *File) (stem, suffix string) {
	if f.Format.Name() == (text.Format{}).Name() {
		name, _ = text.SplitCodecSuffix(name)
		stem, suffix = text.SplitSuffix(name)
		output, _ := codec.Parse(f.Kind.Codec)
		return stem, suffix + output.Suffix()
	}
	stem, suffix = text.SplitSuffix(name)
	if bare, inner := text.SplitSuffix(stem); slices.Contains(innerCodecs, strings.ToLower(inner)) {
		switch f.Kind.Codec {
		case "":
			return bare, inner + suffix
		case "none", "null", "uncompressed":
			return bare, suffix
		}
		return bare, "." + f.Kind.Codec + suffix
	}
	return stem, suffix
}
