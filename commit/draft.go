package commit

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"strings"
	"sync"
	"time"

	"github.com/bale/bale/store"
)

// draftGrace spares a draft whose maker has not locked it yet.
const draftGrace = time.Minute

// A Draft is a hidden place in which new files and trees are written before they get their names in
// one directory, so that nothing partial is ever seen there. Its methods may be called concurrently.
// Names are relative to the directory, and may have several elements.
type Draft struct {
	dir  store.Location
	home string // private and locked
	lock store.Lock

	mu   sync.Mutex
	made map[string][]string // from each directory, which is to be synced before publishing, to those in it
	// These are set by SyncWith, if the store allows.
	group   *SyncGroup
	flusher store.Flusher
	// ordered is set if PublishInOrder may have been called.
	ordered bool
}

// NewDraft starts a draft of children of dir, making dir if need be. The caller must Close it.
func NewDraft(ctx context.Context, dir store.Location) (*Draft, error) {
	if err := store.MkdirAll(ctx, dir.Store, dir.Path, store.Attrs{}); err != nil {
		return nil, err
	}
	d := &Draft{dir: dir, home: path.Join(dir.Path, store.DraftPrefix+NewID()), made: map[string][]string{}}
	if err := dir.Store.Mkdir(ctx, d.home, private); err != nil {
		return nil, err
	}
	var err error
	if d.lock, err = dir.Store.Lock(ctx, d.home); err != nil {
		return nil, errors.Join(err, dir.Store.Remove(context.WithoutCancel(ctx), d.home))
	}
	if err := dir.Store.Mkdir(ctx, d.Location("").Path, store.Attrs{}); err != nil {
		return nil, errors.Join(err, d.Close(ctx))
	}
	return d, nil
}

// Location returns where name is while it is a draft.
func (d *Draft) Location(name string) store.Location {
	return store.Location{Store: d.dir.Store, Path: path.Join(d.home, "_tree", name)}
}

// Mkdir makes a directory, and with default attributes any parent that is missing.
func (d *Draft) Mkdir(ctx context.Context, name string, attrs store.Attrs) error {
	d.mu.Lock()
	defer d.mu.Unlock()
	return d.mkdir(ctx, name, attrs)
}

func (d *Draft) mkdir(ctx context.Context, name string, attrs store.Attrs) error {
	if !fs.ValidPath(strings.ToValidUTF8(name, "?")) {
		return fmt.Errorf("%q leads outside %s", name, d.dir)
	}
	if _, made := d.made[name]; made || name == "." {
		return nil
	}
	if err := d.mkdir(ctx, path.Dir(name), store.Attrs{}); err != nil {
		return err
	}
	err := d.dir.Store.Mkdir(ctx, d.Location(name).Path, attrs)
	if parent := path.Dir(name); err == nil {
		d.made[name], d.made[parent] = nil, append(d.made[parent], name)
	}
	return err
}

// Create starts a file, making its directory if need be.
func (d *Draft) Create(ctx context.Context, name string, attrs store.Attrs) (*File, error) {
	if err := d.Mkdir(ctx, path.Dir(name), store.Attrs{}); err != nil {
		return nil, err
	}
	if d.group != nil {
		return d.group.create(ctx, d, name, attrs)
	}
	return Create(ctx, d.Location(name), attrs)
}

// SyncWith makes the draft's files durable with those of g, where the store allows. It is called
// before any other method.
func (d *Draft) SyncWith(g *SyncGroup) {
	if flusher, ok := d.dir.Store.(store.Flusher); ok {
		d.group, d.flusher = g, flusher
	}
}

// Unsynced reports whether publishing a closed file would first flush its group. Publishing many
// files in one go then saves time.
func (d *Draft) Unsynced(name string) bool { return d.group != nil && d.group.holds(d, name) }

// makeDurable prepares a file or a tree for publishing.
func (d *Draft) makeDurable(ctx context.Context, name string) (isTree bool, err error) {
	d.mu.Lock()
	_, isTree = d.made[name]
	d.mu.Unlock()
	switch {
	case d.Unsynced(name), isTree && d.group != nil && d.group.lazy():
		err = d.group.flush(ctx, d)
	case isTree:
		err = syncAll(ctx, d.dir.Store, d.directories(name)...)
	}
	return isTree, err
}

// directories returns the paths of a directory that the draft has made, and of all those in it.
func (d *Draft) directories(name string) []string {
	d.mu.Lock()
	defer d.mu.Unlock()
	dirs := []string{name}
	for i := 0; i < len(dirs); i++ {
		dirs = append(dirs, d.made[dirs[i]]...)
		dirs[i] = d.Location(dirs[i]).Path
	}
	return dirs
}

// WriteFile makes a whole file at once.
func (d *Draft) WriteFile(ctx context.Context, name string, data []byte, attrs store.Attrs) error {
	f, err := d.Create(ctx, name, attrs)
	if err != nil {
		return err
	}
	defer f.Abort()
	if _, err := f.Write(data); err != nil {
		return err
	}
	return f.Close()
}

// Publish gives a closed file, or a finished tree, its real name. A name that is taken fails with
// fs.ErrExist. The name is durable once the draft is closed. On a store without rename a tree
// appears file by file, so publish the file that marks it complete separately, and last.
func (d *Draft) Publish(ctx context.Context, name string) error {
	s, from, to := d.dir.Store, d.Location(name).Path, path.Join(d.dir.Path, name)
	if isTree, err := d.makeDurable(ctx, name); err != nil {
		return err
	} else if !isTree {
		return s.Publish(ctx, from, to)
	}
	if _, err := s.Stat(ctx, to); err == nil { // a store without rename would merge the trees
		return fmt.Errorf("%s: %w", s.URL(to), fs.ErrExist)
	} else if !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return s.MoveDir(ctx, from, to)
}

// Replace is Publish for a file that may overwrite another.
func (d *Draft) Replace(ctx context.Context, name string) error {
	if _, err := d.makeDurable(ctx, name); err != nil {
		return err
	}
	return d.dir.Store.Replace(ctx, d.Location(name).Path, path.Join(d.dir.Path, name))
}

// Close makes the names published in the draft's directory durable, and discards the rest. It does
// so even if ctx has ended.
func (d *Draft) Close(ctx context.Context) error {
	if d.lock == nil {
		return nil
	}
	ctx, s, lock := context.WithoutCancel(ctx), d.dir.Store, d.lock
	d.lock = nil
	if d.group != nil {
		d.group.leave(d)
	}
	if d.ordered {
		if err := d.finishOrder(ctx); err != nil {
			return errors.Join(err, lock.Release(ctx))
		}
	}
	synced := ignore(syncAll(ctx, s, d.dir.Path, d.Location("").Path), fs.ErrNotExist)
	return errors.Join(synced, store.RemoveAll(ctx, s, d.Location("").Path), lock.Release(ctx), s.Remove(ctx, d.home))
}

// IsDraft reports whether e is the hidden directory of a draft, in use or abandoned.
func IsDraft(e store.Entry) bool {
	return e.Type == store.Directory && strings.HasPrefix(e.Name(), store.DraftPrefix)
}

// DiscardDrafts removes, from among the children of a directory, the drafts whose makers have died.
// It leaves those that may be in use, and other users'.
func DiscardDrafts(ctx context.Context, s store.Store, children []store.Entry) (failures error) {
	for _, e := range children {
		if IsDraft(e) {
			failures = errors.Join(failures, ignore(discardDraft(ctx, s, e), store.ErrLocked, fs.ErrPermission, fs.ErrNotExist))
		}
	}
	return failures
}

func discardDraft(ctx context.Context, s store.Store, draft store.Entry) error {
	traits, err := s.Traits(ctx, draft.Path)
	if err != nil {
		return err
	}
	lock, err := s.Lock(ctx, draft.Path)
	if err != nil {
		return err
	}
	d := &Draft{dir: store.Location{Store: s, Path: path.Dir(draft.Path)}, home: draft.Path, lock: lock, ordered: !traits.Renames}
	if _, err := s.Stat(ctx, d.Location("").Path); err != nil && time.Since(draft.ModTime) < draftGrace {
		return errors.Join(fmt.Errorf("%s: %w", s.URL(draft.Path), store.ErrLocked), lock.Release(ctx))
	}
	return d.Close(ctx)
}
