package storefile

import (
	"context"
	"encoding/binary"
	"fmt"
	"hash/crc32"
	"path"
	"slices"

	"github.com/bale/bale/format"
	"github.com/bale/bale/store"
)

// CheckSums compares f with the ".NAME.crc" that Hadoop's local file system writes, if that is among
// its sidecars: "crc\0", the bytes per checksum, and a CRC-32 of each chunk. Like Hadoop, it ignores
// a sidecar that does not start so.
func CheckSums(ctx context.Context, s store.Reader, f format.File, sidecars []store.Entry) error {
	const headerSize, readSize = 8, 4 << 20
	at := slices.IndexFunc(sidecars, func(e store.Entry) bool { return path.Base(e.Path) == "."+f.Name+".crc" })
	if at < 0 || sidecars[at].Size < headerSize {
		return nil
	}
	file, err := s.Open(ctx, sidecars[at])
	if err != nil {
		return err
	}
	defer file.Close()
	sums := Content(ctx, sidecars[at], file)
	header, err := sums.Slice(0, headerSize)
	if err != nil || string(header[:4]) != "crc\x00" {
		return err
	}
	mismatch := fmt.Errorf("it does not match its checksum file %s, so Hadoop cannot read it; if it is sound, delete that file", sums.Name)
	chunk := int64(binary.BigEndian.Uint32(header[4:]))
	if chunk == 0 || chunk > readSize || sums.Size != headerSize+(f.Size+chunk-1)/chunk*4 {
		return mismatch
	}
	for offset, step := int64(0), readSize/chunk*chunk; offset < f.Size; offset += step {
		data, err := f.Slice(offset, min(step, f.Size-offset))
		if err != nil {
			return err
		}
		want, err := sums.Slice(headerSize+offset/chunk*4, (int64(len(data))+chunk-1)/chunk*4)
		if err != nil {
			return err
		}
		for piece := range slices.Chunk(data, int(chunk)) {
			if crc32.ChecksumIEEE(piece) != binary.BigEndian.Uint32(want) {
				return mismatch
			}
			want = want[4:]
		}
	}
	return nil
}
