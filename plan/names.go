package plan

import (
	"cmp"
	"crypto/rand"
	"fmt"
	"math/big"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/bale/bale/codec"
	"github.com/bale/bale/format/text"
)

func memoize[V any](make func(string) V) func(string) V {
	var cache sync.Map
	return func(key string) V {
		value, ok := cache.Load(key)
		if !ok {
			value, _ = cache.LoadOrStore(key, make(key))
		}
		return value.(V) //nolint:forcetypeassert // Only values of make are stored.
	}
}

func isDigit(b byte) bool { return '0' <= b && b <= '9' }

func digitsAt(s string) (n int) {
	for n < len(s) && isDigit(s[n]) {
		n++
	}
	return n
}

// Compare orders names as people do, with numbers by value.
func Compare(a, b string) int {
	i := 0
	for i < min(len(a), len(b)) && a[i] == b[i] {
		i++
	}
	for i > 0 && isDigit(a[i-1]) {
		i--
	}
	for x, y := a[i:], b[i:]; x != "" || y != ""; {
		m, n := digitsAt(x), digitsAt(y)
		if m == 0 || n == 0 {
			if x == "" || y == "" || x[0] != y[0] {
				return strings.Compare(x, y)
			}
			m, n = 1, 1
		} else if p, q := strings.TrimLeft(x[:m], "0"), strings.TrimLeft(y[:n], "0"); p != q {
			return cmp.Or(len(p)-len(q), strings.Compare(p, q))
		}
		x, y = x[m:], y[n:]
	}
	return strings.Compare(a, b)
}

// AppendSortKey appends bytes that are in the order that Compare gives to their names.
func AppendSortKey(dst []byte, name string) []byte {
	for rest := name; rest != ""; {
		n := digitsAt(rest)
		if n == 0 {
			dst, rest = append(dst, rest[0]), rest[1:]
			continue
		}
		number := strings.TrimLeft(rest[:n], "0")
		dst, rest = append(append(dst, '0', byte(len(number)>>8), byte(len(number))), number...), rest[n:]
	}
	return append(append(append(dst, 0), name...), 0)
}

// sortByName sorts the files of one directory as Compare does. Byte order is much quicker to get,
// and is usually the same.
func sortByName(files []*File) {
	type named struct {
		name string
		file *File
	}
	list := make([]named, len(files))
	for i, f := range files {
		list[i] = named{f.Name(), f}
	}
	slices.SortFunc(list, func(a, b named) int { return strings.Compare(a.name, b.name) })
	slices.SortFunc(list, func(a, b named) int { return Compare(a.name, b.name) })
	for i, n := range list {
		files[i] = n.file
	}
}

// Outputs carry a tag of outputMark and tagLength letters, so that Hive finds no task number at the
// end of the stem and later runs know them.
const (
	outputMark = "-bale-"
	tagLength  = 12
)

// untag returns name without the tag of an output, and whether it had one.
func untag(name string) (string, bool) {
	if !strings.Contains(name, outputMark) { // several times faster than LastIndex
		return name, false
	}
	at := strings.LastIndex(name, outputMark)
	end := at + len(outputMark) + tagLength
	if end > len(name) || strings.Trim(name[end-tagLength:end], "abcdefghijklmnopqrstuvwxyz") != "" {
		return name, false
	}
	return name[:at] + name[end:], true
}

// Family masks the numbers and UUIDs in a name, and drops the suffix of its codec.
func Family(name string) string {
	name, _ = untag(name)
	name, _ = text.SplitCodecSuffix(name)
	stem, suffix := text.SplitSuffix(name)
	masked := make([]byte, 0, len(name))
	for len(stem) > 0 {
		n := digitsAt(stem)
		if len(masked) == 0 || strings.IndexByte("-_.=+ ", masked[len(masked)-1]) >= 0 {
			n = max(n, randomIDAt(stem))
		}
		if n > 0 {
			masked, stem = append(masked, '0'), stem[n:]
		} else {
			masked, stem = append(masked, stem[0]), stem[1:]
		}
	}
	return string(append(masked, strings.ToLower(suffix)...))
}

// randomIDAt returns the length of the UUID, or long hexadecimal number, at the start of s.
func randomIDAt(s string) int {
	const uuidLength, shortestID = 36, 14
	hex := 0
	for hex < len(s) && (isDigit(s[hex]) || 'a' <= s[hex]|0x20 && s[hex]|0x20 <= 'f') {
		hex++
	}
	if hex == 8 && len(s) >= uuidLength && s[8] == '-' && patterns(`(?i)`+uuidPattern).MatchString(s[:uuidLength]) {
		return uuidLength
	}
	if hex >= shortestID {
		return hex
	}
	return 0
}

// isRotation reports a name such as app.log.1, which logrotate will want to rename.
func isRotation(name string) bool {
	name, _ = text.SplitCodecSuffix(name)
	dot := strings.LastIndexByte(name, '.')
	number := name[dot+1:]
	if dot <= 0 || number == "" || len(number) > 3 || digitsAt(number) != len(number) {
		return false
	}
	before := name[strings.LastIndexByte(name[:dot], '.')+1 : dot]
	return digitsAt(before) != len(before) // else it ends a date or an address
}

// A bucket is the part of a name that Hive, Trino or Spark may read as a bucket's number.
type bucket struct {
	engine string // "" if the name has none
	id     string
}

func bucketOf(name string) bucket {
	if n := digitsAt(name); n > 0 && n+1 < len(name) && name[n] == '_' && isDigit(name[n+1]) {
		const mostBuckets = 100_000
		id, err := strconv.Atoi(name[:n])
		isYear := n == 4 && id >= 1900 && id <= 2100
		if err == nil && id < mostBuckets && !isYear {
			return bucket{"Hive", strconv.Itoa(id)}
		}
	}
	if strings.HasPrefix(name, "part-") && strings.Contains(name, "_") {
		if m := patterns(`part-.*_(\d{5})(\..*)?`).FindStringSubmatch(name); m != nil {
			return bucket{"Spark", m[1]}
		}
	} else if digitsAt(name) == len("20060102") && strings.Contains(name, "_bucket-") {
		if m := patterns(`\d{8}_\d{6}_\d{5}_[a-z0-9]{5}_bucket-(\d+)([-_.].*)?`).FindStringSubmatch(name); m != nil {
			return bucket{"Presto", m[1]}
		}
	}
	return bucket{}
}

// isHiveCopy recognises the names that outputs get when Hive's buckets are kept. Hive accepts only
// "_copy_N" after the attempt, so a range of N that it never reaches stands in for the tag.
func isHiveCopy(name string) bool {
	return digitsAt(name) > 0 && strings.Contains(name, "_copy_9") && patterns(`\d+_0_copy_9\d{5}(\..*)?`).MatchString(name)
}

// kafkaOffset reads a name that Kafka Connect gives, of a topic's partition and an offset.
func kafkaOffset(name string) (partition string, offset uint64, ok bool) {
	if !strings.Contains(name, "+") {
		return "", 0, false
	}
	m := patterns(`(.+?\+\d+)\+(?:\d+\+)?(\d+)(\..*)?`).FindStringSubmatch(name)
	if _, tagged := untag(name); tagged || m == nil {
		return "", 0, false
	}
	offset, _ = strconv.ParseUint(m[2], 10, 64) // the largest, if it is too large
	return m[1], offset, true
}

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
