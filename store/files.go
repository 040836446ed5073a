package store

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"path"
	"slices"
	"strings"
)

// ReadDir returns the children of dir in byte order of their names.
func ReadDir(ctx context.Context, s Reader, dir string) ([]Entry, error) {
	var entries []Entry
	err := s.List(ctx, dir, func(page []Entry) error {
		entries = append(entries, page...)
		return nil
	})
	sortByPath(entries)
	return entries, err
}

func sortByPath(entries []Entry) {
	slices.SortFunc(entries, func(a, b Entry) int { return strings.Compare(a.Path, b.Path) })
}

// ReadInto fills buf with the first bytes of the file that e describes.
func ReadInto(ctx context.Context, s Reader, e Entry, buf []byte) error {
	f, err := s.Open(ctx, e)
	if err != nil {
		return err
	}
	defer f.Close()
	n, err := f.ReadAt(buf, 0)
	switch {
	case n == len(buf):
		return nil
	case errors.Is(err, io.EOF):
		return fmt.Errorf("%s: %w", s.URL(e.Path), ErrChanged)
	}
	return err
}

// Interruptible returns f with reads that fail once ctx has ended.
func Interruptible(ctx context.Context, f File) File { return interruptible{f, ctx.Err} }

type interruptible struct {
	File
	ended func() error
}

func (f interruptible) ReadAt(p []byte, offset int64) (int, error) {
	if err := f.ended(); err != nil {
		return 0, err
	}
	return f.File.ReadAt(p, offset)
}

// ReadFile returns the content of the file that e describes.
func ReadFile(ctx context.Context, s Reader, e Entry) ([]byte, error) {
	buf := make([]byte, e.Size)
	return buf, ReadInto(ctx, s, e, buf)
}

// WriteFile creates a file with the given content.
func WriteFile(ctx context.Context, s Writer, name string, data []byte, attrs Attrs) error {
	stage, err := s.Create(ctx, name, attrs)
	if err != nil {
		return err
	}
	defer stage.Abort()
	if _, err := stage.Write(data); err != nil {
		return err
	}
	return stage.Close()
}

// MkdirAll makes dir and its missing parents, durably.
func MkdirAll(ctx context.Context, s Writer, dir string, attrs Attrs) error {
	parent := path.Dir(dir)
	if parent == dir {
		return nil
	}
	err := s.Mkdir(ctx, dir, attrs)
	if errors.Is(err, fs.ErrNotExist) {
		if err = MkdirAll(ctx, s, parent, attrs); err == nil {
			err = s.Mkdir(ctx, dir, attrs)
		}
	}
	switch {
	case errors.Is(err, fs.ErrExist):
		return nil
	case err != nil:
		return err
	}
	return s.Sync(ctx, parent)
}

// MakePrivate makes a directory that only its owner can enter. That is the owner of its parent if
// the caller may give it away: a directory of root's would stop the owner from overwriting a table.
func MakePrivate(ctx context.Context, s Store, dir string) error {
	parent, err := s.Stat(ctx, path.Dir(dir))
	if err != nil {
		return err
	}
	err = s.Mkdir(ctx, dir, Attrs{Owner: parent.Owner, Mode: 0o700})
	if errors.Is(err, ErrOwner) {
		return s.Mkdir(ctx, dir, Attrs{Mode: 0o700})
	}
	return err
}

// RemoveAll deletes dir and everything below it. A missing directory is no error.
func RemoveAll(ctx context.Context, s Store, dir string) error {
	entries, err := ReadDir(ctx, s, dir)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	var files []string
	for _, e := range entries {
		if e.Type != Directory {
			files = append(files, e.Path)
		} else if err := RemoveAll(ctx, s, e.Path); err != nil {
			return err
		}
	}
	jobs := 1
	if len(files) > 1 {
		traits, err := s.Traits(ctx, dir)
		if err != nil {
			return err
		}
		jobs = max(traits.Parallel, 1)
	}
	for batch := range slices.Chunk(files, jobs) { // so that a store that is down fails only one batch
		if err := Each(len(batch), jobs, func(i int) error { return s.Remove(ctx, batch[i]) }).First(); err != nil {
			return err
		}
	}
	return s.Remove(ctx, dir)
}
