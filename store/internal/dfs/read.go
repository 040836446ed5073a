package dfs

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"

	"github.com/bale/bale/internal/hadooprpc"
	"github.com/bale/bale/store"
	"github.com/bale/bale/store/internal/renames"
)

// parallel is how many files are read at once, each of which takes a thread of a DataNode.
const parallel = 32

// A Store is a store.Store and a store.Locator.
type Store struct {
	renames.Keeper
	client  Client
	cluster *Cluster
	root    string
}

// New returns the store whose URLs start with root, as in "hdfs://nameservice". A batch has
// up to calls calls in flight; the NameNode syncs its edit log once for all the changes it has.
func New(root string, cluster *Cluster, client Client, calls int) *Store {
	s := &Store{client: client, cluster: cluster, root: root}
	s.Keeper = renames.Keeper{FS: s, Jobs: calls}
	return s
}

// Close ends the store's connections.
func (s *Store) Close() error {
	s.client.Close()
	s.cluster.HTTP.CloseIdleConnections()
	return nil
}

// URL implements store.Store.
func (s *Store) URL(path string) string { return s.root + path }

func (s *Store) fail(path string, err error) error {
	switch {
	case err == nil:
		return nil
	case errors.Is(err, hadooprpc.ErrNoReply):
		return fmt.Errorf("%s: %w: %s", s.URL(path), store.ErrOutcomeUnknown, err.Error())
	}
	return fmt.Errorf("%s: %w", s.URL(path), err)
}

// Traits implements store.Store.
func (s *Store) Traits(ctx context.Context, dir string) (store.Traits, error) {
	traits := store.Traits{Renames: true, Retains: true, Parallel: parallel}
	var err error
	if traits.User, err = s.client.User(); err == nil {
		traits.BlockSize, err = s.client.BlockSize(ctx)
	}
	return traits, s.fail(dir, err)
}

// Stat implements store.Store.
func (s *Store) Stat(ctx context.Context, path string) (store.Entry, error) {
	status, err := s.client.Stat(ctx, path)
	return status.entry(nil), s.fail(path, err)
}

// List implements store.Store.
func (s *Store) List(ctx context.Context, dir string, page func([]store.Entry) error) error {
	for after, more := "", true; more; {
		statuses, remain, err := s.client.List(ctx, dir, after, false)
		if err != nil || len(statuses) == 0 {
			return s.fail(dir, err)
		}
		if statuses[0].Path == dir {
			return s.fail(dir, errors.New("not a directory"))
		}
		entries := make([]store.Entry, len(statuses))
		for i, status := range statuses {
			entries[i] = status.entry(nil)
		}
		after, more = statuses[len(statuses)-1].Name(), remain
		if err := page(entries); err != nil {
			return err
		}
	}
	return nil
}

// Open implements store.Store. It refuses a file that is being written, since the NameNode lists
// less than such a file holds and reading that much would cut it short without a sign.
func (s *Store) Open(ctx context.Context, e store.Entry) (store.File, error) {
	now, content, err := s.client.Open(ctx, e)
	if err != nil {
		return nil, s.fail(e.Path, err)
	}
	switch {
	case now.Type != store.Regular:
		err = errors.New("not a regular file")
	case now.Busy == store.BusyYes:
		err = store.ErrBusy
	case !now.Same(e):
		err = store.ErrChanged
	default:
		return file{content, s, e}, nil
	}
	_ = content.Close()
	return nil, s.fail(e.Path, err)
}

type file struct {
	store.File
	store *Store
	entry store.Entry
}

func (f file) ReadAt(p []byte, offset int64) (int, error) {
	if offset < 0 {
		return 0, f.store.fail(f.entry.Path, fs.ErrInvalid)
	}
	n := int(min(int64(len(p)), max(f.entry.Size-offset, 0)))
	if n > 0 {
		if _, err := f.File.ReadAt(p[:n], offset); errors.Is(err, io.EOF) {
			// A connection's end must not pass for the file's.
			return 0, f.store.fail(f.entry.Path, errors.New(err.Error()))
		} else if err != nil {
			return 0, f.store.fail(f.entry.Path, err)
		}
	}
	if n < len(p) {
		return n, io.EOF
	}
	return n, nil
}
