package compress

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"

	"github.com/zeebo/xxh3"

	"github.com/bale/bale/codec"
	"github.com/bale/bale/format"
	"github.com/bale/bale/internal/storefile"
	"github.com/bale/bale/store"
	"github.com/bale/bale/work"
)

// A task is the work on one file.
type task struct {
	folder   *folder
	source   store.Entry
	limits   work.Limits
	force    bool
	progress work.Progress

	file     format.File
	head     []byte
	reported int64 // bytes of the source, to progress
	named    bool
	result   Result
	err      error
	// pending are the steps of publishing that wait for the runner.
	pending []func() error

	built *builtIndex // by a worker
}

// An action does a task whose source is open. A *format.Refusal leaves the file by rule.
type action func(context.Context, *task) error

func (t *task) perform(ctx context.Context, do action) error {
	s := t.folder.at.Store
	if t.source.Type != store.Regular {
		return format.Refuse("it is not a regular file")
	}
	if err := s.Inspect(ctx, []*store.Entry{&t.source}, true).First(); err != nil {
		return err
	}
	switch {
	case t.source.Busy == store.BusyYes:
		return format.Refuse("it is open for writing")
	case t.source.Offline:
		return format.Refuse("it is archived, and must be restored first")
	}
	f, err := s.Open(ctx, t.source)
	if err != nil {
		return err
	}
	defer f.Close()
	t.file, t.head = storefile.Content(ctx, t.source, f), make([]byte, min(t.source.Size, codec.HeadSize))
	if _, err := t.file.ReadAt(t.head, 0); err != nil {
		return err
	}
	return do(ctx, t)
}

// An output is what a task makes of its source.
type output struct {
	name     string
	from, to codec.Codec // of the source, and of the output
	fill     func(io.Writer) error
}

// write makes the output, unless its name is taken.
func (t *task) write(ctx context.Context, out output) error {
	at := t.folder.at.Join(out.name)
	old, err := at.Store.Stat(ctx, at.Path)
	exists := err == nil
	switch {
	case !exists && !errors.Is(err, fs.ErrNotExist):
		return err
	case exists && old.Type != store.Regular:
		return fmt.Errorf("%s exists and is not a regular file", at)
	case exists && !t.force:
		return t.compare(ctx, old, out)
	}
	size, err := t.draft(ctx, out.name, out.fill)
	if err != nil {
		return err
	}
	return t.whenDurable(out.name, func() error { return t.publish(ctx, out.name, size, exists, t.force) })
}

// whenDurable publishes a drafted file now, or leaves that pending if it would cost a flush.
func (t *task) whenDurable(name string, publish func() error) error {
	if len(t.pending) == 0 && !t.folder.draft.Unsynced(name) {
		return publish()
	}
	t.pending = append(t.pending, publish)
	return nil
}

// compare fails unless old, the file that has the output's name, holds the source's content.
func (t *task) compare(ctx context.Context, old store.Entry, out output) error {
	s := t.folder.at.Store
	f, err := s.Open(ctx, old)
	if err != nil {
		return err
	}
	defer f.Close()
	want, got := xxh3.New(), xxh3.New()
	if err := decode(want, t.content(), out.from, t.limits); err != nil {
		return err
	}
	err = decode(got, t.buffered(io.NewSectionReader(store.Interruptible(ctx, f), 0, old.Size)), out.to, t.limits)
	switch {
	case err != nil:
		return fmt.Errorf("%s exists and is unreadable (%w); --force replaces it", s.URL(old.Path), err)
	case got.Sum128() != want.Sum128():
		return fmt.Errorf("%s exists with other content; --force replaces it", s.URL(old.Path))
	}
	t.result.UpToDate = 1
	return t.checkUnchanged(ctx)
}

// draft writes a file under its hidden name, and returns its size.
func (t *task) draft(ctx context.Context, name string, fill func(io.Writer) error) (int64, error) {
	d, err := t.folder.open(ctx)
	if err != nil {
		return 0, err
	}
	attrs := t.source.Attrs
	attrs.Mode = attrs.Mode.Perm()
	f, err := d.Create(ctx, name, attrs)
	if errors.Is(err, store.ErrOwner) {
		f, err = d.Create(ctx, name, asOwnFile(attrs))
	}
	if errors.Is(err, fs.ErrExist) {
		return 0, fmt.Errorf("another source has the output %s too", name)
	} else if err != nil {
		return 0, err
	}
	defer f.Abort()
	if err := fill(f); err != nil {
		return 0, err
	}
	return f.Size(), f.Close()
}

// asOwnFile returns attributes for the caller's copy of someone else's file, which let in nobody
// whom the original keeps out.
func asOwnFile(attrs store.Attrs) store.Attrs {
	everyone := attrs.Mode >> 3 & attrs.Mode & 0o7
	if attrs.Extra != "" { // an ACL may deny what the mode allows
		everyone = 0
	}
	attrs.Owner, attrs.Group, attrs.Extra = "", "", ""
	attrs.Mode = attrs.Mode&0o700 | 0o400 | everyone<<3 | everyone
	return attrs
}

// publish gives a drafted output its name, provided that the source is still what was read.
func (t *task) publish(ctx context.Context, name string, size int64, exists, replace bool) error {
	if err := t.checkUnchanged(ctx); err != nil {
		return err
	}
	if err := t.folder.publish(ctx, name, exists, replace); err != nil {
		return err
	}
	t.result = Result{Files: 1, BytesBefore: t.source.Size, BytesAfter: size, Output: t.folder.at.Join(name).String()}
	if exists {
		t.result.Replaced = 1
	}
	return nil
}

func (t *task) checkUnchanged(ctx context.Context) error {
	now, err := t.folder.at.Store.Stat(ctx, t.source.Path)
	if err == nil && !now.Same(t.source) {
		return store.ErrChanged
	}
	return err
}

// content returns a reader of the source, which reports progress.
func (t *task) content() io.Reader {
	return t.buffered(progressReader{io.NewSectionReader(t.file, 0, t.source.Size), t})
}

// buffered makes reads large where each is a request.
func (t *task) buffered(r io.Reader) io.Reader {
	if t.folder.traits.Parallel == 0 {
		return r
	}
	return bufio.NewReaderSize(r, t.bufferSize())
}

func (t *task) bufferSize() int {
	return int(min(8<<20, t.limits.Memory/8, t.source.Size+codec.HeadSize))
}

type progressReader struct {
	io.Reader
	task *task
}

func (r progressReader) Read(p []byte) (int, error) {
	n, err := r.Reader.Read(p)
	r.task.reported += int64(n)
	r.task.progress.Done(0, int64(n))
	return n, err
}
