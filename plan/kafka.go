package plan

import (
	"strconv"
	"strings"
)

// newestOffsets holds the last file so far of each partition that Kafka Connect writes.
type newestOffsets map[string]offsetFile

type offsetFile struct {
	*File
	offset uint64
}

// offer holds the file of that name if it is the newest of a partition, and returns the one that it
// displaces, if any.
func (n newestOffsets) offer(name string, file func() *File) (displaced *File, held bool) {
	partition, offset, ok := kafkaOffset(name)
	if !ok || offset < n[partition].offset {
		return nil, false
	}
	displaced, n[partition] = n[partition].File, offsetFile{file(), offset}
	return displaced, true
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
