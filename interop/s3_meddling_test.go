//go:build interop

package interop

import (
	"net/http"
	"path"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	awss3 "github.com/aws/aws-sdk-go-v2/service/s3"

	"github.com/bale/bale/compact"
	"github.com/bale/bale/store"
	"github.com/bale/bale/store/s3"
	"github.com/bale/bale/store/storetest"
)

// nameOf returns the object of a request, relative to the directory.
func (d *s3Dir) nameOf(c *s3Call) string { return store.Rel("/"+d.bucket+d.Path, c.URL.Path) }

// rewrite changes an object as a program that keeps its metadata would.
func (d *s3Dir) rewrite(name, content string) {
	head, err := d.server.HeadObject(d.t.Context(), &awss3.HeadObjectInput{Bucket: &d.bucket, Key: d.key(name)})
	if err != nil {
		d.t.Error(err)
		return
	}
	d.put(name, content, func(in *awss3.PutObjectInput) { in.Metadata = head.Metadata })
}

func TestS3KeepsTheSourceOfACopyThatCannotBeFound(t *testing.T) {
	for _, from := range []string{store.DraftPrefix + "x/new", store.StateDir + "/run/new"} {
		d := newS3Dir(t, false)
		d.put(from, "record\n")
		d.proxy.intercept(func(c *s3Call) bool {
			missing := c.Method == http.MethodHead && d.nameOf(c) == "new"
			if missing {
				c.refuse(http.StatusNotFound, "NoSuchKey")
			}
			return missing
		})
		d.expectError(d.Store.Publish(t.Context(), d.Join(from).Path, d.Join("new").Path), store.ErrOutcomeUnknown)
		_, err := d.Store.Stat(t.Context(), d.Join(from).Path)
		d.ok(err)
	}
}

func TestS3MatchesAnOutputToTheJournal(t *testing.T) {
	forBothBuckets(t, func(t *testing.T, versioned bool) {
		d := newS3Dir(t, versioned)
		lines := d.fill(3)
		var staged string
		var change sync.Once
		var mu sync.Mutex
		d.proxy.intercept(func(c *s3Call) bool {
			mu.Lock()
			defer mu.Unlock()
			if name := d.nameOf(c); strings.HasPrefix(path.Base(name), "_stage-") {
				staged = name
			} else if strings.HasSuffix(name, "-pending") {
				change.Do(func() { d.rewrite(staged, strings.ToUpper(strings.Join(lines, "\n"))+"\n") })
			}
			return false
		})
		d.expectFailure("reads back differently", keepFlag(versioned))
		d.expectRecords(lines, 3)
		d.expectStored(3, 0)
	})
}

func TestS3SparesACopyThatGrowsBeforeItIsReadBack(t *testing.T) {
	forBothBuckets(t, func(t *testing.T, versioned bool) {
		d := newS3Dir(t, versioned)
		d.put("run/staged", "record\n")
		var completed atomic.Bool
		d.proxy.intercept(func(c *s3Call) bool {
			if completed.Swap(c.isCompletion()) {
				d.rewrite("output", "record\ntheirs\n")
			}
			return false
		})
		d.expectError(d.Store.Publish(t.Context(), d.Join("run/staged").Path, d.Join("output").Path), store.ErrOutcomeUnknown)
		d.expectFiles(map[string]string{"run/staged": "record\n", "output": "record\ntheirs\n"})
	})
}

func TestS3RollbackSparesWhatOthersWroteToAnUncheckedOutput(t *testing.T) {
	forBothBuckets(t, func(t *testing.T, versioned bool) {
		for _, content := range []string{"record 0000\nrecord 0001\nappended\n", "rewritten\n"} {
			d := newS3Dir(t, versioned)
			d.fill(2)
			var published atomic.Value
			d.proxy.intercept(func(c *s3Call) bool {
				unreadable := c.isOutput() && c.Method == http.MethodGet
				if unreadable {
					published.Store(d.nameOf(c))
					c.refuse(http.StatusForbidden, "AccessDenied")
				}
				return unreadable
			})
			d.expectFailure("run bale vacuum", keepFlag(versioned))
			d.proxy.intercept(nil)
			output, _ := published.Load().(string)
			d.rewrite(output, content)
			if out, err := tryBale(t, "vacuum", d.String()); err == nil || !strings.Contains(out+err.Error(), "was rewritten") {
				t.Errorf("vacuum gave %v\n%s", err, out)
			}
			if got := storetest.Files(t, d.Location)[output]; got != content {
				t.Errorf("the output holds %q, want %q", got, content)
			}
		}
	})
}

// The table is overwritten, lock and all, just after the holder has deleted its inputs.
func TestS3RestoresNothingIntoAnOverwrittenTable(t *testing.T) {
	d, ctx := newS3Dir(t, true), t.Context()
	d.fill(3)
	const ttl = 400 * time.Millisecond
	holder := store.Location{Store: d.open(s3.Options{LockTTL: ttl}), Path: d.Path}
	overwrite := sync.OnceFunc(func() {
		listed, err := d.server.ListObjectsV2(ctx, &awss3.ListObjectsV2Input{Bucket: &d.bucket, Prefix: d.key("")})
		for i := 0; err == nil && i < len(listed.Contents); i++ {
			_, err = d.server.DeleteObject(ctx, &awss3.DeleteObjectInput{Bucket: &d.bucket, Key: listed.Contents[i].Key})
		}
		d.expectError(err, nil)
		d.put("new.log", "new\n")
		time.Sleep(ttl)
	})
	var mu sync.Mutex // so that no renewal of the lock straddles the overwrite
	var deleted bool
	d.proxy.intercept(func(c *s3Call) bool {
		mu.Lock()
		defer mu.Unlock()
		if deleted && c.has("versions") {
			overwrite()
		}
		deleted = deleted || c.isBatchDelete() && strings.Contains(string(c.body), "/e-0000.log<")
		if c.Method == http.MethodPut && d.nameOf(c) == path.Join(store.StateDir, store.LockName) && c.Header.Get("If-Match") != "" && deleted {
			c.refuse(http.StatusPreconditionFailed, "PreconditionFailed") // as S3 does once the lock is gone
			return true
		}
		c.relay(1)
		return true
	})
	result, err := compact.Run(ctx, holder, compact.Options{MinAge: compact.None})
	if d.ok(err); len(result.Skipped) == 0 || !strings.Contains(result.Skipped[0].Reason, "overwritten") {
		t.Errorf("the holder reported %+v", result.Skipped)
	}
	d.expectRecords([]string{"new"}, 1)
}
