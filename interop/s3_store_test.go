//go:build interop

package interop

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"math/rand/v2"
	"net/http"
	"regexp"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	awss3 "github.com/aws/aws-sdk-go-v2/service/s3"

	"github.com/bale/bale/store"
	"github.com/bale/bale/store/s3"
	"github.com/bale/bale/store/storetest"
)

func (d *s3Dir) expectFiles(want map[string]string) {
	d.t.Helper()
	if got := storetest.Files(d.t, d.Location); !maps.Equal(got, want) {
		d.t.Errorf("the directory holds %.500q, want %.500q", got, want)
	}
}

func (d *s3Dir) expectError(err, want error) {
	d.t.Helper()
	if !errors.Is(err, want) {
		d.t.Errorf("got error %v, want %v", err, want)
	}
}

func TestS3Conformance(t *testing.T) {
	forBothBuckets(t, func(t *testing.T, versioned bool) {
		storetest.Run(t, func(t *testing.T) store.Location { return newS3Dir(t, versioned).Location })
	})
}

// Every change is made twice here, and every read is cut short once.
func TestS3ConformanceWithLostReplies(t *testing.T) {
	forBothBuckets(t, func(t *testing.T, versioned bool) {
		storetest.Run(t, func(t *testing.T) store.Location {
			d := newS3Dir(t, versioned)
			var reads atomic.Int64
			d.proxy.intercept(func(c *s3Call) bool {
				switch first := strings.HasPrefix(c.Header.Get("Amz-Sdk-Request"), "attempt=1;"); {
				case c.Method == http.MethodGet && c.Header.Get("Range") != "" && reads.Add(1)%2 == 0:
					c.relay(0.5)
				case first && c.Method != http.MethodGet && c.Method != http.MethodHead:
					c.relay(-1)
				default:
					return false
				}
				return true
			})
			return d.Location
		})
	})
}

func TestS3RetriesAReplyThatBreaksOffAtItsStart(t *testing.T) {
	d := newS3Dir(t, false)
	d.put("spent", "record\n")
	var cut atomic.Bool
	d.proxy.intercept(func(c *s3Call) bool {
		first := c.isBatchDelete() && !cut.Swap(true)
		if first {
			c.relay(0.1)
		}
		return first
	})
	if d.ok(d.Store.Remove(t.Context(), d.Join("spent").Path)); !cut.Load() {
		t.Error("no reply was cut")
	}
}

func TestS3PagesAndBatches(t *testing.T) {
	forBothBuckets(t, func(t *testing.T, versioned bool) {
		d, ctx := newS3Dir(t, versioned), t.Context()
		const files = 1300
		store.Each(files, 16, func(i int) error { d.put(fmt.Sprintf("f %04d+é", i), ""); return nil })
		d.put("f 0700/below", "")
		listed, err := store.ReadDir(ctx, d.Store, d.Path)
		d.ok(err)
		var moves []store.Move
		var inspect []*store.Entry
		for i := range listed {
			if listed[i].Type == store.Regular && (i < 20 || i > 1200 || i%400 == 0) {
				inspect = append(inspect, &listed[i])
			}
		}
		d.ok(d.Store.Inspect(ctx, inspect, true).First())
		var calls atomic.Int64
		d.proxy.intercept(func(*s3Call) bool { calls.Add(1); return false })
		d.ok(d.Store.Inspect(ctx, inspect, true).First())
		for _, e := range inspect {
			moves = append(moves, store.Move{File: *e})
		}
		d.ok(d.Store.Retire(ctx, moves).First())
		d.ok(d.Store.Purge(ctx, moves).First())
		if len(listed) != files+1 || calls.Load() > 40 {
			t.Errorf("listed %d entries; checking, retiring and purging %d took %d requests", len(listed), len(moves), calls.Load())
		}
		d.expectStored(files+1-len(moves), 0)
	})
}

func TestS3RetiresKeysThatXMLCannotCarry(t *testing.T) {
	d := newS3Dir(t, false)
	d.put("a\x01", "1")
	d.put("a\uFFFD", "1")
	moves := d.move("a\x01")
	d.ok(d.Store.Retire(t.Context(), moves).First())
	d.ok(d.Store.Purge(t.Context(), moves).First())
	d.expectFiles(map[string]string{"a\uFFFD": "1"})
}

func TestS3MoveDirFencesAPublishUnderWay(t *testing.T) {
	forBothBuckets(t, func(t *testing.T, versioned bool) {
		d, ctx := newS3Dir(t, versioned), t.Context()
		d.put("old/staged", "records")
		var takeover sync.Once
		d.proxy.intercept(func(c *s3Call) bool {
			if c.isCompletion() {
				takeover.Do(func() { d.expectError(d.Store.MoveDir(ctx, d.Join("old").Path, d.Join("new").Path), nil) })
			}
			return false
		})
		d.expectError(d.Store.Publish(ctx, d.Join("old/staged").Path, d.Join("output").Path), fs.ErrNotExist)
		d.expectFiles(map[string]string{"new/staged": "records"})
		d.expectStored(1, 0)
	})
}

func TestS3StalledHolderCanNeitherPublishNorRetire(t *testing.T) {
	d, ctx := newS3Dir(t, true), t.Context()
	d.put("input", "1")
	stalled, err := d.Store.Lock(ctx, d.Path)
	d.ok(err)
	next := d.open(s3.Options{LockTTL: 200 * time.Millisecond})
	_, err = next.Lock(ctx, d.Path)
	d.expectError(err, store.ErrLocked)
	time.Sleep(2100 * time.Millisecond)
	lock, err := next.Lock(ctx, d.Path)
	d.ok(err)

	staged := d.Join(store.StateDir, "_run", "_stage").Path
	d.ok(store.WriteFile(ctx, d.Store, staged, []byte("1"), store.Attrs{}))
	d.expectError(d.Store.Publish(ctx, staged, d.Join("output").Path), store.ErrLocked)
	d.expectError(d.Store.Retire(ctx, d.move("input")).First(), store.ErrLocked)
	d.ok(errors.Join(stalled.Release(ctx), d.Store.Remove(ctx, staged), lock.Check(ctx), lock.Release(ctx)))
	d.expectFiles(map[string]string{"input": "1"})
	d.expectStored(1, 0)
}

func TestS3HolderStaysFencedOffAfterATakeoverInItsOwnProcess(t *testing.T) {
	d, ctx := newS3Dir(t, true), t.Context()
	d.put("input", "1")
	stalled, err := d.Store.Lock(ctx, d.Path)
	d.ok(errors.Join(err, d.Store.Remove(ctx, d.Join(store.StateDir, store.LockName).Path)))
	next, err := d.Store.Lock(ctx, d.Path)
	d.ok(err)
	d.ok(next.Release(ctx))
	d.expectError(d.Store.Retire(ctx, d.move("input")).First(), store.ErrLocked)
	d.ok(stalled.Release(ctx))
	d.expectFiles(map[string]string{"input": "1"})
}

func TestS3AbortsUploadsThatFailOrAreAbandoned(t *testing.T) {
	d, ctx := newS3Dir(t, true), t.Context()
	large := make([]byte, 9<<20)
	d.proxy.intercept(func(c *s3Call) bool {
		if c.URL.Query().Get("partNumber") == "2" {
			c.refuse(http.StatusForbidden, "AccessDenied")
		}
		return c.URL.Query().Get("partNumber") == "2"
	})
	d.expectError(store.WriteFile(ctx, d.Store, d.Join("failed").Path, large, store.Attrs{}), fs.ErrPermission)
	d.expectStored(0, 0)

	stage, err := d.Store.Create(ctx, d.Join("run/abandoned").Path, store.Attrs{})
	d.ok(err)
	defer stage.Abort()
	_, err = stage.Write(large)
	d.ok(err)
	if _, _, uploads := d.stored(); uploads != 1 {
		t.Fatalf("%d uploads are under way", uploads)
	}
	d.ok(store.RemoveAll(ctx, d.open(s3.Options{}), d.Join("run").Path))
	d.expectStored(0, 0)
}

var etagElement = regexp.MustCompile(`<ETag>[^<]*</ETag>`)

// ignoreConditionalDeletes does as MinIO does.
func ignoreConditionalDeletes(c *s3Call) bool {
	if c.isBatchDelete() {
		c.body = etagElement.ReplaceAll(c.body, nil)
		c.resign()
	}
	return false
}

func TestS3KeepsAnObjectRewrittenJustBeforeItsDelete(t *testing.T) {
	for _, server := range []struct {
		name               string
		versioned, ignores bool
	}{{"versioned", true, false}, {"unversioned", false, false}, {"versioned, ignoring conditions", true, true}} {
		t.Run(server.name, func(t *testing.T) {
			d := newS3Dir(t, server.versioned)
			d.put("input", "old")
			moves := d.move("input")
			var rewrite sync.Once
			d.proxy.intercept(func(c *s3Call) bool {
				if c.isBatchDelete() && strings.Contains(string(c.body), "/input<") {
					rewrite.Do(func() { d.put("input", "new") })
				}
				return server.ignores && ignoreConditionalDeletes(c)
			})
			d.expectError(d.Store.Retire(t.Context(), moves).First(), store.ErrChanged)
			d.expectFiles(map[string]string{"input": "new"})
		})
	}
}

func TestS3ChecksEachKeyOfABatchDelete(t *testing.T) {
	d := newS3Dir(t, true)
	for _, name := range []string{"busy", "denied", "plain", "misjudged"} {
		d.put(name, name)
	}
	var batches atomic.Int64
	d.proxy.intercept(func(c *s3Call) bool {
		if !c.isBatchDelete() || batches.Add(1) > 1 {
			return false
		}
		_, err := d.server.DeleteObject(context.Background(), &awss3.DeleteObjectInput{Bucket: &d.bucket, Key: d.key("plain")})
		d.expectError(err, nil)
		const failure = "<Error><Key>%s</Key><Code>%s</Code></Error>"
		fmt.Fprintf(c.writer, "<DeleteResult>"+failure+failure+failure+"</DeleteResult>",
			*d.key("busy"), "InternalError", *d.key("denied"), "AccessDenied", *d.key("misjudged"), "PreconditionFailed")
		return true
	})
	errs := d.Store.Retire(t.Context(), slices.Concat(d.move("busy"), d.move("denied"), d.move("plain"), d.move("misjudged")))
	d.ok(errors.Join(errs.At(0), errs.At(2)))
	d.expectError(errs.At(1), fs.ErrPermission)
	if err := errs.At(3); err == nil || errors.Is(err, store.ErrChanged) {
		t.Errorf("an unchanged object that was not deleted gave %v", err)
	}
	d.expectFiles(map[string]string{"denied": "denied", "misjudged": "misjudged"})
}

func TestS3LeavesOtherVersionsAlone(t *testing.T) {
	d, ctx := newS3Dir(t, true), t.Context()
	d.put("purged", "older")
	d.put("purged", "merged")
	purged := d.move("purged")
	d.ok(errors.Join(d.Store.Retire(ctx, purged).First(), d.Store.Purge(ctx, purged).First(), d.Store.Purge(ctx, purged).First()))
	d.expectFiles(nil)
	d.expectStored(1, 1)

	d.put("restored", "merged")
	restored := d.move("restored")
	d.ok(d.Store.Retire(ctx, restored).First())
	d.put("restored", "written and deleted since")
	d.ok(errors.Join(d.Store.Retire(ctx, d.move("restored")).First(), d.Store.Restore(ctx, restored).First()))
	d.expectFiles(map[string]string{"restored": "merged"})
}

func TestS3ReadOfAReplacedObjectFails(t *testing.T) {
	d := newS3Dir(t, true)
	d.put("input", "old")
	e := d.move("input")[0].File
	d.put("input", "new")
	_, err := store.ReadFile(t.Context(), d.Store, e)
	d.expectError(err, store.ErrChanged)
	d.expectError(d.Store.Inspect(t.Context(), []*store.Entry{&e}, true).First(), store.ErrChanged)
}

func TestS3ShowsKeysThatAreNoPathsAsSpecialFiles(t *testing.T) {
	d := newS3Dir(t, false)
	d.proxy.intercept(func(c *s3Call) bool {
		const prefix = "<CommonPrefixes><Prefix>%s</Prefix></CommonPrefixes>"
		fmt.Fprintf(c.writer, "<ListBucketResult>"+prefix+prefix+"</ListBucketResult>", *d.key("/"), *d.key("../"))
		return true
	})
	entries, err := store.ReadDir(t.Context(), d.Store, d.Path)
	d.ok(err)
	if len(entries) != 2 || entries[0].Name() != "%2E%2E" || entries[1].Name() != "%2F" || entries[0].Type != store.Special || entries[1].Type != store.Special {
		t.Errorf("listed %+v", entries)
	}
}

func TestS3FollowsABucketToItsRegion(t *testing.T) {
	d := newS3Dir(t, false)
	d.proxy.intercept(func(c *s3Call) bool {
		if !strings.Contains(c.Header.Get("Authorization"), "/eu-north-1/") {
			c.writer.Header().Set("X-Amz-Bucket-Region", "eu-north-1")
			c.refuse(http.StatusMovedPermanently, "PermanentRedirect")
			return true
		}
		c.resign()
		return false
	})
	_, err := d.open(s3.Options{}).Traits(t.Context(), d.Path)
	d.ok(err)
}

func TestS3PublishesLargeAndEncryptedObjects(t *testing.T) {
	d, ctx := newS3Dir(t, false), t.Context()
	d.put("model", "", func(in *awss3.PutObjectInput) { in.ServerSideEncryption = "AES256" })
	for size, attrs := range map[int]store.Attrs{70 << 20: {}, 20 << 20: d.move("model")[0].File.Attrs} {
		content, staged, name := make([]byte, size), d.Join("run/staged").Path, fmt.Sprint(size)
		_, _ = rand.NewChaCha8([32]byte{}).Read(content)
		d.ok(errors.Join(store.WriteFile(ctx, d.Store, staged, content, attrs), d.Store.Publish(ctx, staged, d.Join(name).Path)))
		e := d.move(name)[0].File
		if got, err := store.ReadFile(ctx, d.Store, e); err != nil || !bytes.Equal(got, content) || e.Access != attrs.Access {
			t.Errorf("%d bytes with %+v came back changed, with %+v: %v", size, attrs.Access, e.Access, err)
		}
	}
}
