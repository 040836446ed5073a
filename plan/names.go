package plan

import (
	"strconv"
	"strings"
	"sync"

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
