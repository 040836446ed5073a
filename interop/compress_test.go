//go:build interop

package interop

import (
	"bytes"
	"maps"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/bale/bale/codec"
	"github.com/bale/bale/compress"
	"github.com/bale/bale/store"
	"github.com/bale/bale/store/storetest"
)

func TestCompressOnHDFS(t *testing.T) {
	c := plainCluster(t)
	compressIndexAndDecompress(t, c.newDir(c.URL))
}

func TestCompressOnS3(t *testing.T) {
	compressIndexAndDecompress(t, newS3Dir(t, false).Location)
}

func compressIndexAndDecompress(t *testing.T, dir store.Location) {
	t.Helper()
	content, paths := slices.Concat(codecText(500_000), codecNoise(9<<20)), []store.Location{dir}
	trial := newCodecTrial(t, codec.Lzop, bytes.NewReader(content))
	storetest.Put(t, dir.Join("large"), string(content))
	storetest.Put(t, dir.Join("sub", "empty"), "")
	writesBoth := func(r *compress.Result, err error) {
		t.Helper()
		if err != nil || r.Files != 2 || len(r.Skipped) > 0 {
			t.Fatalf("got %+v and error %v", r, err)
		}
	}
	writesBoth(compress.Compress(t.Context(), paths, codec.Lzop, compress.Options{}))
	want := storetest.Files(t, dir)
	trial.must(os.WriteFile(trial.stored, []byte(want["large.lzo"]), 0o600))
	trial.commandReads("lzop -d")

	for name := range want {
		if !strings.HasSuffix(name, ".lzo") {
			trial.must(dir.Store.Remove(t.Context(), dir.Join(name).Path))
		}
	}
	writesBoth(compress.Index(t.Context(), paths, compress.Options{}))
	writesBoth(compress.Decompress(t.Context(), paths, compress.Options{}))
	if got := storetest.Files(t, dir); !maps.Equal(got, want) || len(got) != 6 {
		t.Errorf("got files %q, or other content", slices.Sorted(maps.Keys(got)))
	}
}
