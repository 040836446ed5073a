package s3

import (
	"bytes"
	"net/http"
	"net/http/httptest"
	"runtime"
	"sync/atomic"
	"testing"
	"time"

	"github.com/zeebo/xxh3"

	"github.com/bale/bale/store"
)

func TestAReadBackTakesOneRequestAndLittleMemory(t *testing.T) {
	content := bytes.Repeat([]byte("record\n"), 2<<20)
	var gets atomic.Int64
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Method == http.MethodGet {
			gets.Add(1)
		}
		w.Header().Set("ETag", `"e"`)
		http.ServeContent(w, r, "", time.Time{}, bytes.NewReader(content))
	}))
	defer server.Close()
	t.Setenv("AWS_ACCESS_KEY_ID", "test")
	t.Setenv("AWS_SECRET_ACCESS_KEY", "test")
	t.Setenv("AWS_EC2_METADATA_DISABLED", "true")
	s, err := Open(t.Context(), "bucket", Options{Endpoint: server.URL})
	if err != nil {
		t.Fatal(err)
	}

	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	got := s.digest(t.Context(), store.Entry{Path: "/copy", Size: int64(len(content)), ID: store.ID{ETag: "e"}})
	runtime.ReadMemStats(&after)
	if got.err != nil || got.hash != xxh3.Hash128(content).Bytes() {
		t.Errorf("got the digest %+v", got)
	}
	if allocated := after.TotalAlloc - before.TotalAlloc; allocated > 1<<20 || gets.Load() != 1 {
		t.Errorf("it took %d bytes and %d requests", allocated, gets.Load())
	}
}
