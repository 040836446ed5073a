package archive

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"path"
	"slices"
	"strings"
	"syscall"

	"github.com/bale/bale/commit"
	"github.com/bale/bale/internal/pipeline"
	"github.com/bale/bale/store"
	"github.com/bale/bale/work"
)

// UnpackOptions configure Unpack.
type UnpackOptions struct {
	// Member, unless it is "", is the one file or directory to unpack. It keeps its whole path.
	Member string
	Filter store.Filter
	// Force lets files replace regular files of the same name.
	Force    bool
	Progress work.Progress
}

// UnpackResult says what Unpack did.
type UnpackResult struct {
	Files int64 `json:"files"`
	Bytes int64 `json:"bytes"`
	// Renamed counts the files whose name an earlier member had. Each has ~ and its number added.
	Renamed int64       `json:"renamed"`
	Skipped []work.Skip `json:"skipped"`
}

// Unpack writes the members of a below dir, which it makes if need be. They get their names only
// when all have been written and read back, so a damaged archive changes nothing. It never writes
// outside dir or through a symbolic link. A member that would, or whose name is taken, is skipped
// as a failure.
func Unpack(ctx context.Context, a *Archive, dir store.Location, o UnpackOptions) (_ *UnpackResult, err error) {
	u := &unpacker{ctx: ctx, archive: a, options: o, parent: dir, root: "."}
	u.options.Progress, u.result.Skipped = work.OrSilent(o.Progress), []work.Skip{}
	if e, err := dir.Store.Stat(ctx, dir.Path); errors.Is(err, fs.ErrNotExist) {
		u.parent, u.root = dir.Dir(), path.Base(dir.Path) // so that it appears at once
	} else if err != nil {
		return nil, err
	} else if e.Type != store.Directory {
		return nil, fmt.Errorf("%s is not a directory", dir)
	}
	traits, err := dir.Store.Traits(ctx, u.parent.Path)
	if err != nil {
		return nil, err
	}
	closeAbandonedDrafts(ctx, u.parent)
	if u.draft, err = commit.NewDraft(ctx, u.parent); err != nil {
		return nil, err
	}
	defer func() { err = errors.Join(err, u.draft.Close(ctx)) }()
	u.draft.SyncWith(new(commit.SyncGroup))
	u.pace = newPace(a.limits, traits)
	u.queue, u.open, u.waiting = pipeline.NewQueue[*fileBatch](u.pace.jobs), new(fileBatch), map[string]bool{}
	if err = u.stage(); err == nil {
		err = u.publish(u.root)
	}
	return new(u.result), err
}

type unpacker struct {
	ctx     context.Context //nolint:containedctx // It lives for one call.
	archive *Archive
	options UnpackOptions
	result  UnpackResult
	// The draft is of children of parent, and the members go below its root.
	parent store.Location
	root   string
	draft  *commit.Draft

	pace   pace
	open   *fileBatch
	queue  *pipeline.Queue[*fileBatch]
	spare  []*fileBatch
	number int64
	// waiting holds the names in open and queue, so that of two equal ones the first wins.
	waiting map[string]bool
}

// A fileBatch is small files whose contents lie end to end.
type fileBatch struct {
	files    []newFile
	contents []byte
}

type newFile struct {
	name              string
	number, size      int64
	attrs             store.Attrs
	renamed, streamed bool
	err               error
}

func (u *unpacker) stage() error {
	var root store.Attrs
	if mode := u.archive.attrs.Mode; mode != 0 && mode&0o004 == 0 {
		root.Mode = 0o700
	}
	err := u.draft.Mkdir(u.ctx, u.root, root)
	if err == nil {
		err = u.archive.Walk(u.options.Member, u.add)
	}
	return cmp.Or(err, u.flush(0))
}

func (u *unpacker) add(m *Member) error {
	f := newFile{name: m.Name, number: u.number, size: m.Size, attrs: u.attrsOf(m)}
	u.number++
	switch {
	case !u.options.Filter.Selects(m.Name):
		return nil
	case !fs.ValidPath(strings.ToValidUTF8(m.Name, "?")) || m.Name == ".":
		u.skip(u.archive.at.String()+"/"+m.Name, "its name leads outside the destination")
		return nil
	case m.Mode.IsDir():
		f.err = u.draft.Mkdir(u.ctx, path.Join(u.root, m.Name), f.attrs)
		return u.account(&f, 0)
	}
	u.options.Progress.Found(1, max(m.Size, 0))
	content, err := m.Open()
	if err != nil {
		return u.archive.wrap(err)
	}
	if m.Size < 0 || m.Size > u.pace.maxSmall {
		if err := u.flush(0); err != nil {
			return err
		}
		f.streamed = true
		u.write(&f, func(w io.Writer) (int64, error) {
			n, err := io.Copy(w, content)
			return n, u.archive.wrap(err)
		})
		return u.account(&f, 1)
	}
	b := u.open
	if b.contents, err = appendAll(b.contents, content, m.Size); err != nil {
		return u.archive.wrap(err)
	}
	f.renamed, u.waiting[f.name] = u.waiting[f.name], true
	if b.files = append(b.files, f); u.pace.full(len(b.files), int64(len(b.contents))) {
		return u.flush(u.pace.ahead)
	}
	return nil
}

// appendAll appends all of r, which is known to have the given size.
func appendAll(dst []byte, r io.Reader, size int64) ([]byte, error) {
	start := len(dst)
	dst = slices.Grow(dst, int(size)+1)[:start+int(size)+1] // reading past the end runs the reader's checks
	for at := start; ; {
		n, err := r.Read(dst[at:])
		switch at += n; {
		case err == io.EOF && at == len(dst)-1:
			return dst[:at], nil
		case err == io.EOF || at == len(dst):
			return nil, errWrongSize
		case err != nil:
			return nil, err
		}
	}
}

// attrsOf keeps a HAR's permissions and times. Other members take the store's defaults, unless their
// archive is closed to others. Ownership is never kept.
func (u *unpacker) attrsOf(m *Member) (attrs store.Attrs) {
	if u.archive.format == HAR {
		attrs.ModTime, attrs.Mode = m.ModTime, m.Mode.Perm()
	} else if m.Mode&0o004 == 0 {
		attrs.Mode = m.Mode & 0o700
	}
	if attrs.Mode != 0 {
		if attrs.Mode |= 0o400; m.Mode.IsDir() { // bale must fill it and read it back
			attrs.Mode |= 0o700
		}
	}
	return attrs
}

// flush sends the open batch on its way, and waits until at most keep are in flight.
func (u *unpacker) flush(keep int) (err error) {
	if b := u.open; len(b.files) > 0 {
		u.queue.Submit(func() *fileBatch { return u.writeBatch(b) })
		if u.open = new(fileBatch); len(u.spare) > 0 {
			u.open, u.spare = u.spare[len(u.spare)-1], u.spare[:len(u.spare)-1]
		}
	}
	for u.queue.Len() > keep {
		b := u.queue.Next()
		for i := range b.files {
			delete(u.waiting, b.files[i].name)
			err = cmp.Or(err, u.account(&b.files[i], 1))
		}
		b.files, b.contents = b.files[:0], b.contents[:0]
		u.spare = append(u.spare, b)
	}
	return err
}

func (u *unpacker) writeBatch(b *fileBatch) *fileBatch {
	rest := b.contents
	for i := range b.files {
		var content []byte
		content, rest = rest[:b.files[i].size], rest[b.files[i].size:]
		u.write(&b.files[i], func(w io.Writer) (int64, error) {
			n, err := w.Write(content)
			return int64(n), err
		})
	}
	return b
}

// write makes a file, under another name if an earlier member has taken its own.
func (u *unpacker) write(f *newFile, fill func(io.Writer) (int64, error)) {
	name := path.Join(u.root, f.name)
	if f.renamed {
		name = fmt.Sprintf("%s~%d", name, f.number)
	}
	out, err := u.draft.Create(u.ctx, name, f.attrs)
	if err == nil {
		if f.size, err = fill(out); err == nil {
			err = out.Close()
		}
		out.Abort()
	}
	// A store may say only at the end that the name is taken, when a stream cannot be read again.
	if f.err = err; errors.Is(err, fs.ErrExist) && !f.renamed && (out == nil || !f.streamed) {
		f.renamed = true
		u.write(f, fill)
	}
}

// account counts a finished member. It returns a failure that is not the member's own.
func (u *unpacker) account(f *newFile, files int64) error {
	switch {
	case errors.Is(f.err, syscall.ENAMETOOLONG):
		u.skip(u.archive.at.Join(f.name).String(), "its name is too long for the destination")
	case errors.Is(f.err, fs.ErrExist), errors.Is(f.err, syscall.ENOTDIR):
		u.skip(u.archive.at.Join(f.name).String(), "another member has its name, or that of its directory")
	case f.err != nil:
		return f.err
	default:
		u.result.Files, u.result.Bytes = u.result.Files+files, u.result.Bytes+f.size
		if f.renamed {
			u.result.Renamed++
		}
		u.options.Progress.Done(files, f.size)
	}
	return nil
}

func (u *unpacker) skip(name, reason string) {
	u.result.Skipped = append(u.result.Skipped, work.Skip{Path: name, Reason: reason, Failed: true})
}
