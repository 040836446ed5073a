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

	"github.com/aws/aws-sdk-go-v2/aws"
	awss3 "github.com/aws/aws-sdk-go-v2/service/s3"

	"github.com/bale/bale/store"
)

// isOutput reports whether the request names a merged file under its real name.
func (c *s3Call) isOutput() bool {
	return strings.Contains(c.URL.Path, "-bale-") && !strings.Contains(c.URL.Path, "/.bale")
}

// garbleCopies has the server fill each output with other bytes, as many as there should be, and
// then calls also.
func (d *s3Dir) garbleCopies(lines []string, also func(*s3Call) bool) {
	elsewhere := *d
	elsewhere.Location = d.Dir().Join("elsewhere")
	elsewhere.put("noise", strings.ToUpper(strings.Join(lines, "\n"))+"\n")
	d.proxy.intercept(func(c *s3Call) bool {
		if c.isOutput() && c.Header.Get("X-Amz-Copy-Source") != "" {
			c.Header.Set("X-Amz-Copy-Source", d.bucket+"/"+*elsewhere.key("noise"))
			c.resign()
		}
		return also != nil && also(c)
	})
}

func (d *s3Dir) expectFailure(want string, flags ...string) {
	d.t.Helper()
	if out, err := d.compact(flags...); err == nil || !strings.Contains(out+err.Error(), want) {
		d.t.Fatalf("got %v, want a failure that says %q\n%s", err, want, out)
	}
}

func TestS3WithdrawsAGarbledOutput(t *testing.T) {
	forBothBuckets(t, func(t *testing.T, versioned bool) {
		d := newS3Dir(t, versioned)
		lines := d.fill(3)
		d.garbleCopies(lines, nil)
		d.expectFailure("reads back differently", keepFlag(versioned))
		d.expectRecords(lines, 3)
		d.expectStored(3, 0)

		copied := *d
		copied.Location = d.Dir().Join("copy")
		d.expectFailure("reads back differently", "--output", copied.String())
		copied.expectStored(0, 0)
	})
}

func TestS3RecoveryWithdrawsAGarbledOutputThatWasNeverReadBack(t *testing.T) {
	forBothBuckets(t, func(t *testing.T, versioned bool) {
		d := newS3Dir(t, versioned)
		lines := d.fill(3)
		d.garbleCopies(lines, func(c *s3Call) bool {
			unreadable := c.isOutput() && c.Method == http.MethodGet
			if unreadable {
				c.refuse(http.StatusForbidden, "AccessDenied")
			}
			return unreadable
		})
		d.expectFailure("run bale vacuum", keepFlag(versioned))
		d.proxy.intercept(nil)
		runBale(t, "vacuum", d.String())
		d.expectRecords(lines, 3)
		if versioned { // it might have been someone's rewrite, so its version stays
			d.expectStored(4, 1)
		} else {
			d.expectStored(3, 0)
		}
	})
}

func TestS3WithdrawsNothingButItsOwnCopy(t *testing.T) {
	forBothBuckets(t, func(t *testing.T, versioned bool) {
		d, ctx := newS3Dir(t, versioned), t.Context()
		staged, output := d.Join("run/staged").Path, d.Join("e-bale-x").Path
		d.ok(store.WriteFile(ctx, d.Store, staged, []byte("record\n"), store.Attrs{}))
		var rewrite sync.Once
		d.garbleCopies([]string{"record"}, func(c *s3Call) bool {
			if c.isBatchDelete() && strings.Contains(string(c.body), "/e-bale-x<") {
				rewrite.Do(func() { d.put("e-bale-x", "theirs") })
			}
			return false
		})
		if err := d.Store.Publish(ctx, staged, output); err == nil {
			t.Error("a garbled copy was published")
		}
		d.ok(d.Store.(store.Copier).Withdraw(ctx, staged, output))
		d.expectFiles(map[string]string{"run/staged": "record\n", "e-bale-x": "theirs"})
	})
}

// Only the first whole object goes through the SDK, and only its requests have an x-id.
func TestS3ReadsDirectlyWhatTheSDKWould(t *testing.T) {
	d, ctx := newS3Dir(t, true), t.Context()
	objects := map[string]func(*awss3.PutObjectInput){
		"a first":     func(*awss3.PutObjectInput) {},
		"é +%2F?#=&~": func(*awss3.PutObjectInput) {},
		"cold":        func(in *awss3.PutObjectInput) { in.StorageClass = "STANDARD_IA" },
		"encrypted":   func(in *awss3.PutObjectInput) { in.ServerSideEncryption = "AES256" },
		"labelled":    func(in *awss3.PutObjectInput) { in.ContentEncoding = aws.String("gzip") },
		"tagged":      func(in *awss3.PutObjectInput) { in.Tagging = aws.String("team=data") },
	}
	for name, option := range objects {
		d.put(name, name, option)
	}
	var bySDK atomic.Int64
	d.proxy.intercept(func(c *s3Call) bool {
		if c.URL.Query().Get("x-id") == "GetObject" {
			bySDK.Add(1)
		}
		return false
	})
	listed, err := store.ReadDir(ctx, d.Store, d.Path)
	d.ok(err)
	for _, e := range listed {
		content, err := store.ReadFile(ctx, d.Store, e)
		d.ok(err)
		d.ok(d.Store.Inspect(ctx, []*store.Entry{&e}, false).First())
		if want := d.move(e.Name())[0].File; string(content) != e.Name() || e.Version != want.Version || e.Access != want.Access {
			t.Errorf("read %q as %+v, want %+v", content, e, want)
		}
	}
	if len(listed) != len(objects) || bySDK.Load() != 1 {
		t.Errorf("the SDK fetched %d of %d objects", bySDK.Load(), len(listed))
	}
}

func TestS3CatFetchesAheadAndKeepsTheOrder(t *testing.T) {
	d := newS3Dir(t, false)
	lines := d.fill(20)
	lastAsked := make(chan struct{})
	d.proxy.intercept(func(c *s3Call) bool {
		switch path.Base(c.URL.Path) {
		case "e-0019.log":
			close(lastAsked)
		case "e-0000.log":
			select {
			case <-lastAsked:
			case <-time.After(10 * time.Second):
				t.Error("cat waits for each object before it asks for the next")
			}
		}
		return false
	})
	if got := runBale(t, "cat", d.String()); got != strings.Join(lines, "\n")+"\n" {
		t.Errorf("cat printed %q", got)
	}
}

func TestS3CompressLeavesNoVersionsAndListsThemRarely(t *testing.T) {
	const files = 20
	d := newS3Dir(t, true)
	d.fill(files)
	var listings atomic.Int64
	d.proxy.intercept(func(c *s3Call) bool {
		if c.URL.Query().Has("versions") {
			listings.Add(1)
		}
		return false
	})
	runBale(t, "compress", d.String())
	if n := listings.Load(); n >= files/2 {
		t.Errorf("%d files took %d listings of versions", files, n)
	}
	d.expectStored(2*files, 0)
}
