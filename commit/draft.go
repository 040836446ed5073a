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
	made map[string]bool // the directories to sync before publishing
	// together is set by SyncTogether, if the store allows.
	together *groupSync
	// ordered is set if PublishInOrder may have been called.
	ordered bool
}

// NewDraft starts a draft of children of dir, making dir if need be. The caller must Close it.
func NewDraft(ctx context.Context, dir store.Location) (*Draft, error) {
	if err := store.MkdirAll(ctx, dir.Store, dir.Path, store.Attrs{}); err != nil {
		return nil, err
	}
	d := &Draft{dir: dir, home: path.Join(dir.Path, store.DraftPrefix+NewID()), made: map[string]bool{}}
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
	if name == "." || d.made[name] {
		return nil
	}
	if err := d.mkdir(ctx, path.Dir(name), store.Attrs{}); err != nil {
		return err
	}
	err := d.dir.Store.Mkdir(ctx, d.Location(name).Path, attrs)
	d.made[name] = err == nil
	return err
}

// Create starts a file, making its directory if need be.
func (d *Draft) Create(ctx context.Context, name string, attrs store.Attrs) (*File, error) {
	if err := d.Mkdir(ctx, path.Dir(name), store.Attrs{}); err != nil {
		return nil, err
	}
	if d.together != nil {
		return create(ctx, d.together.create, d.Location(name), attrs)
	}
	return Create(ctx, d.Location(name), attrs)
}

// SyncTogether suits a draft of many small files, all closed before the first is published. Where
// the store allows, they become durable at that moment instead of each at its Close. It is called
// before any other method.
func (d *Draft) SyncTogether() {
	if flusher, ok := d.dir.Store.(store.Flusher); ok {
		d.together = &groupSync{store: flusher, dir: d.home}
	}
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
	if err := d.together.finish(ctx); err != nil {
		return err
	}
	d.mu.Lock()
	var dirs []string
	isTree := d.made[name]
	if isTree && d.together == nil {
		for dir := range d.made {
			if store.Within(name, dir) {
				dirs = append(dirs, d.Location(dir).Path)
			}
		}
	}
	d.mu.Unlock()
	if !isTree {
		return s.Publish(ctx, from, to)
	}
	if err := syncAll(ctx, s, dirs...); err != nil {
		return err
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
	if err := d.together.finish(ctx); err != nil {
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
	d.together.wait()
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

// DiscardDraft removes a draft whose maker has died. One that may be in use fails with
// store.ErrLocked.
func DiscardDraft(ctx context.Context, s store.Store, draft store.Entry) error {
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
