//go:build interop

package interop

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	awss3 "github.com/aws/aws-sdk-go-v2/service/s3"

	"github.com/bale/bale/compact"
	"github.com/bale/bale/internal/sweep"
	"github.com/bale/bale/interop/oracle"
	"github.com/bale/bale/store"
	"github.com/bale/bale/store/s3"
	"github.com/bale/bale/store/storetest"
)

// fill writes small logs, and returns their lines in order.
func (d *s3Dir) fill(files int, options ...func(*awss3.PutObjectInput)) (lines []string) {
	for i := range files {
		lines = append(lines, fmt.Sprintf("record %04d", i))
	}
	store.Each(files, 16, func(i int) error {
		d.put(fmt.Sprintf("e-%04d.log", i), lines[i]+"\n", options...)
		return nil
	})
	return lines
}

// expectRecords has rclone read the directory, which must hold these lines in so many objects.
func (d *s3Dir) expectRecords(want []string, objects int) {
	d.t.Helper()
	tools, err := oracle.S3Tools()
	d.ok(err)
	rclone := func(args ...string) []string {
		cmd := exec.Command(filepath.Join(tools, "rclone"), append(args, "s3:"+d.bucket+d.Path+"/")...)
		cmd.Env = append(cmd.Environ(), d.server.Env()...)
		return slices.Sorted(strings.SplitSeq(strings.TrimSpace(succeeds(d.t)(oracle.Output(cmd))), "\n"))
	}
	if names, got := rclone("lsf", "-R", "--files-only"), rclone("cat"); len(names) != objects || !slices.Equal(got, want) {
		d.t.Fatalf("rclone reads %d lines from %q; want %d from %d objects", len(got), names, len(want), objects)
	}
}

func (d *s3Dir) compact(more ...string) (string, error) {
	return tryBale(d.t, append([]string{"compact", d.String(), "--min-age", "0"}, more...)...)
}

func keepFlag(versioned bool) string {
	return map[bool]string{true: "--keep=1h", false: "--keep=0"}[versioned]
}

func TestS3CompactUndoAndVacuum(t *testing.T) {
	d := newS3Dir(t, true)
	const files = 300
	lines := d.fill(files)
	var requests atomic.Int64
	d.proxy.intercept(func(*s3Call) bool { requests.Add(1); return false })
	succeeds(t)(d.compact())
	if requests.Load() > files+100 {
		t.Errorf("compacting %d objects took %d requests", files, requests.Load())
	}
	d.expectRecords(lines, 1)
	d.expectStored(files+1, files)

	runBale(t, "undo", strings.Replace(d.String(), "s3:", "s3a:", 1))
	d.expectRecords(lines, files)
	d.expectStored(files, 0)

	succeeds(t)(d.compact())
	runBale(t, "vacuum", "--all", d.String())
	d.expectRecords(lines, 1)
	d.expectStored(1, 0)
}

func TestS3OutputsKeepClassEncryptionAndTags(t *testing.T) {
	d := newS3Dir(t, false)
	d.fill(3, func(in *awss3.PutObjectInput) {
		in.StorageClass, in.ServerSideEncryption, in.Tagging = "STANDARD_IA", "AES256", aws.String("team=data%20platform")
	})
	d.put("e-9001.log", "standard\n")
	d.put("e-9002.log", "archived\n", func(in *awss3.PutObjectInput) { in.StorageClass = "GLACIER" })
	d.put("e-9003.log", "archived\n", func(in *awss3.PutObjectInput) { in.StorageClass = "GLACIER" })
	if out := succeeds(t)(d.compact("--keep=0")); !strings.Contains(out, "archived") {
		t.Errorf("the summary does not name the archived objects:\n%s", out)
	}
	entries, err := store.ReadDir(t.Context(), d.Store, d.Path)
	if d.ok(err); len(entries) != 4 {
		t.Fatalf("the directory holds %v", entries)
	}
	output := d.key(entries[0].Name())
	head, headErr := d.server.HeadObject(t.Context(), &awss3.HeadObjectInput{Bucket: &d.bucket, Key: output})
	tags, tagsErr := d.server.GetObjectTagging(t.Context(), &awss3.GetObjectTaggingInput{Bucket: &d.bucket, Key: output})
	d.ok(errors.Join(headErr, tagsErr))
	if head.StorageClass != "STANDARD_IA" || head.ServerSideEncryption != "AES256" || len(tags.TagSet) != 1 || *tags.TagSet[0].Value != "data platform" {
		t.Errorf("the output has class %q, encryption %q and %d tags", head.StorageClass, head.ServerSideEncryption, len(tags.TagSet))
	}
}

func TestS3CopiesToAndFromLocalDisk(t *testing.T) {
	from, disk := newS3Dir(t, false), filepath.Join(t.TempDir(), "copy")
	lines := from.fill(20)
	runBale(t, "compact", from.String(), "--output", disk, "--codec", "gzip")
	to := newS3Dir(t, true)
	runBale(t, "compact", disk, "--output", to.String(), "--codec", "none")
	to.expectRecords(lines, 1)
	to.expectStored(1, 0)
}

func TestS3RidesOutThrottlingAndErrors(t *testing.T) {
	forBothBuckets(t, func(t *testing.T, versioned bool) {
		d := newS3Dir(t, versioned)
		lines := d.fill(100)
		var mu sync.Mutex
		random := rand.New(rand.NewPCG(1, 2))
		d.proxy.intercept(func(c *s3Call) bool {
			mu.Lock()
			fault := random.IntN(20)
			mu.Unlock()
			switch {
			case c.URL.Path == "/"+d.bucket && c.Method == http.MethodHead, fault > 3:
				return false
			case fault == 0:
				c.refuse(http.StatusServiceUnavailable, "SlowDown")
			case fault == 1:
				c.refuse(http.StatusInternalServerError, "InternalError")
			default:
				c.relay(map[int]float64{2: -1, 3: 0.5}[fault])
			}
			return true
		})
		succeeds(t)(d.compact(keepFlag(versioned)))
		d.expectRecords(lines, 1)
	})
}

// The store sweep cannot stop inside a call, which on S3 is several requests. This one can.
func TestS3ConvergesWhenKilledAtAnyRequest(t *testing.T) {
	binary := succeeds(t)(oracle.Bale())
	forBothBuckets(t, func(t *testing.T, versioned bool) {
		for step := int64(1); ; step += s3Stride(4) {
			d := newS3Dir(t, versioned)
			lines := d.fill(3)
			cmd := exec.Command(binary, "compact", d.String(), "--min-age=0", keepFlag(versioned))
			var changes atomic.Int64
			started := make(chan struct{})
			d.proxy.intercept(func(c *s3Call) bool {
				if c.Method == http.MethodGet || c.Method == http.MethodHead || changes.Add(1) < step {
					return false
				}
				<-started
				_ = cmd.Process.Kill()
				return true
			})
			d.ok(cmd.Start())
			close(started)
			err := cmd.Wait()
			if changes.Load() < step {
				if d.ok(err); step < 20 {
					t.Fatalf("a run makes fewer than %d changes", step)
				}
				return
			}
			d.proxy.intercept(nil)
			succeeds(t)(d.compact("--keep=0"))
			runBale(t, "vacuum", "--all", d.String())
			files := storetest.Files(t, d.Location)
			for name, content := range files {
				if len(files) != 1 || content != strings.Join(lines, "\n")+"\n" {
					t.Fatalf("killed at change %d: %s is one of %d files and holds %q", step, name, len(files), content)
				}
			}
			if versions, markers, _ := d.stored(); versions != 1 || markers != 0 {
				t.Fatalf("killed at change %d: %d versions and %d markers are left", step, versions, markers)
			}
		}
	})
}

// The holder stalls with its deletes on their way, while another finishes its run and undoes it.
func TestS3TakesBackDeletesThatArriveLate(t *testing.T) {
	d, ctx := newS3Dir(t, true), t.Context()
	lines := d.fill(3)
	const ttl = 400 * time.Millisecond
	holder := store.Location{Store: d.open(s3.Options{LockTTL: ttl}), Path: d.Path}
	other := store.Location{Store: d.open(s3.Options{LockTTL: ttl, Endpoint: d.server.Endpoint}), Path: d.Path}
	var stall sync.Once
	var stalled atomic.Bool
	d.proxy.intercept(func(c *s3Call) bool {
		if stalled.Load() {
			c.refuse(http.StatusForbidden, "AccessDenied")
			return true
		}
		if c.isBatchDelete() && strings.Contains(string(c.body), "/e-0000.log<") {
			stall.Do(func() {
				stalled.Store(true)
				defer stalled.Store(false)
				time.Sleep(ttl + 2*time.Second) // the server's times are cut to the second
				_, err := compact.Vacuum(ctx, other, compact.VacuumOptions{})
				d.expectError(err, nil)
				undone, err := compact.Undo(ctx, other, compact.Common{})
				if err != nil || len(storetest.Files(t, other)) != len(lines) {
					t.Errorf("the takeover gave %+v, %v", undone, err)
				}
			})
		}
		return false
	})
	result, err := compact.Run(ctx, holder, compact.Options{MinAge: compact.None})
	if d.ok(err); len(result.Skipped) == 0 {
		t.Error("the holder did not notice that it had lost its lock")
	}
	d.expectRecords(lines, len(lines))
}

// s3Stride thins a sweep out, unless BALE_LARGE is set.
func s3Stride(usual int64) int64 {
	if os.Getenv("BALE_LARGE") != "" {
		return 1
	}
	return usual
}

func TestS3Sweep(t *testing.T) {
	forBothBuckets(t, func(t *testing.T, versioned bool) {
		d := newS3Dir(t, versioned)
		d.Store = d.open(s3.Options{Endpoint: d.server.Endpoint})
		var latest store.Location
		var trials int
		sweep.Run(t, sweep.Target{
			NewDir: func(*testing.T) store.Location {
				trials++
				latest = d.Join(fmt.Sprint(trials), "t")
				return latest
			},
			ExpireLocks: func() {
				d.expectError(d.Store.Remove(t.Context(), latest.Join(store.StateDir, store.LockName).Path), nil)
			},
			ChangesOnly: true, Stride: int(s3Stride(37)),
		})
	})
}

func TestS3RefusesWhatItCannotDoSafely(t *testing.T) {
	ignoreConditionalWrites := func(c *s3Call) bool {
		c.Header.Del("If-None-Match")
		c.Header.Del("If-Match")
		c.resign()
		return false
	}
	for _, test := range []struct {
		keep, want string
		server     func(*s3Call) bool
	}{
		{"--keep=1h", "--keep 0", nil},
		{"--keep=0", "ignores conditional deletes", ignoreConditionalDeletes},
		{"--keep=0", "ignores conditional writes", ignoreConditionalWrites},
	} {
		d := newS3Dir(t, false)
		lines := d.fill(3)
		d.proxy.intercept(test.server)
		if _, err := d.compact(test.keep); err == nil || !strings.Contains(err.Error(), test.want) {
			t.Errorf("got %v, want a refusal that says %q", err, test.want)
		}
		d.expectRecords(lines, 3)
		succeeds(t)(d.compact("--output", d.Dir().Join("copy").String()))
	}
}

func TestS3NamesTheCauseWithinSeconds(t *testing.T) {
	closed := httptest.NewServer(nil)
	closed.Close()
	for _, test := range []struct{ variable, value, bucket, want string }{
		{"AWS_ENDPOINT_URL_S3", closed.URL, "", "cannot reach the server"},
		{"AWS_ACCESS_KEY_ID", "", "", "no usable AWS credentials"},
		{"AWS_ACCESS_KEY_ID", "stranger", "", "InvalidAccessKeyId"},
		{"AWS_SECRET_ACCESS_KEY", "wrong", "", "SignatureDoesNotMatch"},
		{"AWS_REGION", "us-east-1", "no-such-bucket", "no such bucket"},
	} {
		t.Run(test.want, func(t *testing.T) {
			url := newS3Dir(t, true).String()
			if test.bucket != "" {
				url = "s3://" + test.bucket + "/table"
			}
			succeeds(t)(oracle.Bale())
			t.Setenv(test.variable, test.value)
			start := time.Now()
			if _, err := tryBale(t, "compact", url); err == nil || !strings.Contains(err.Error(), test.want) || time.Since(start) > 5*time.Second {
				t.Errorf("after %v: %v", time.Since(start), err)
			}
		})
	}
}
