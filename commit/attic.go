package commit

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"slices"
	"strings"
	"syscall"

	"github.com/bale/bale/store"
)

// An Attic says where finished runs are kept. The zero value uses the store's own places.
type Attic struct {
	// Dir is a directory on the data's store and volume.
	Dir string
	// Outside is the root of the data, in which no attic may lie.
	Outside string
}

const atticPrefix = ".bale-"

var errNoAttic = errors.New("there is no place for the originals: give --attic DIR, a private directory on the same volume and outside the data, or --keep 0")

// Roots returns the attics that may hold runs of dir.
func (a Attic) Roots(ctx context.Context, dir store.Location) ([]string, error) {
	roots, err := dir.Store.Attics(ctx, dir.Path)
	if a.Dir != "" && !slices.Contains(roots, a.Dir) {
		roots = slices.Insert(roots, 0, a.Dir)
	}
	return roots, err
}

// choose returns the attic for r, making it if need be.
func (a Attic) choose(ctx context.Context, r *run) (string, error) {
	roots, err := a.Roots(ctx, store.Location{Store: r.store, Path: r.data})
	if err != nil {
		return "", err
	}
	if a.Dir != "" {
		roots = []string{a.Dir}
	}
	why := errors.New("the store offers none")
	for _, root := range roots {
		// A bucket has no outside if all of it is data; its attic holds only receipts.
		if r.traits.Renames && (store.Within(r.data, root) || a.Outside != "" && store.Within(a.Outside, root)) {
			why = fmt.Errorf("%s is inside the data", r.store.URL(root))
			continue
		}
		if why = store.MkdirAll(ctx, r.store, root, private); why == nil {
			why = checkAttic(ctx, r.store, r.traits, root)
		}
		if why == nil || ignore(why, fs.ErrPermission, syscall.EROFS, syscall.ENOTDIR, errNotPrivate) != nil {
			return root, why
		}
	}
	return "", fmt.Errorf("%w (%w)", errNoAttic, why)
}

var errNotPrivate = errors.New("others could write to it")

func checkAttic(ctx context.Context, s store.Reader, traits store.Traits, root string) error {
	if traits.User == "" {
		return nil
	}
	e, err := s.Stat(ctx, root)
	switch {
	case err != nil:
		return err
	case e.Type != store.Directory:
		return fmt.Errorf("%s: %w", s.URL(root), syscall.ENOTDIR)
	case e.Owner != traits.User || e.Mode&0o022 != 0:
		return fmt.Errorf("%s: %w", s.URL(root), errNotPrivate)
	}
	return nil
}

// check fails unless the attic will be able to take r.
func (a Attic) check(ctx context.Context, r *run) error {
	root, err := a.choose(ctx, r)
	if err != nil || a.Dir == "" || !r.traits.Renames {
		return err
	}
	name := StageName()
	trial, moved := path.Join(r.path, name), path.Join(root, name)
	if err := r.store.Mkdir(ctx, trial, private); err != nil {
		return err
	}
	if err := r.store.MoveDir(ctx, trial, moved); err != nil {
		return fmt.Errorf("%w (%w)", errNoAttic, err)
	}
	return r.store.Remove(ctx, moved)
}

// take moves r to the attic.
func (a Attic) take(ctx context.Context, r *run) error {
	root, err := a.choose(ctx, r)
	if err != nil {
		return err
	}
	shelf := path.Join(root, r.data)
	const tries = 5 // a vacuum elsewhere may remove the shelf while it is empty
	for range tries {
		if err = store.MkdirAll(ctx, r.store, shelf, private); err == nil {
			err = r.store.MoveDir(ctx, r.path, path.Join(shelf, atticPrefix+string(r.id)))
		}
		if !errors.Is(err, fs.ErrNotExist) {
			break
		}
	}
	if err != nil {
		return err
	}
	return syncAll(ctx, r.store, shelf, path.Dir(r.path))
}

// A Stored run is one in an attic.
type Stored struct {
	// Dir is the data directory, which may no longer exist.
	Dir  store.Location
	ID   SessionID
	root string
}

func (s Stored) open(traits store.Traits) *run {
	return &run{store: s.Dir.Store, traits: traits, data: s.Dir.Path, id: s.ID, path: path.Join(s.root, s.Dir.Path, atticPrefix+string(s.ID))}
}

// Find returns the runs that the attics at roots hold for dir, and if deep is set for the
// directories below it. Those of one directory are oldest first.
func Find(ctx context.Context, dir store.Location, roots []string, deep bool) ([]Stored, error) {
	traits, err := dir.Store.Traits(ctx, dir.Path)
	if err != nil {
		return nil, err
	}
	var found []Stored
	for _, root := range roots {
		switch err := checkAttic(ctx, dir.Store, traits, root); {
		case err == nil:
			if found, err = find(ctx, found, dir, root, deep); err != nil {
				return nil, err
			}
		case ignore(err, fs.ErrNotExist, fs.ErrPermission, syscall.ENOTDIR, errNotPrivate) != nil:
			return nil, err
		}
	}
	slices.SortFunc(found, func(a, b Stored) int { return cmp.Compare(a.ID, b.ID) })
	return found, nil
}

func find(ctx context.Context, found []Stored, dir store.Location, root string, deep bool) ([]Stored, error) {
	entries, err := store.ReadDir(ctx, dir.Store, path.Join(root, dir.Path))
	if err != nil {
		return found, ignore(err, fs.ErrNotExist)
	}
	for _, e := range entries {
		name, isRun := strings.CutPrefix(e.Name(), atticPrefix)
		switch id := SessionID(name); {
		case e.Type != store.Directory:
		case isRun && !id.Time().IsZero():
			found = append(found, Stored{Dir: dir, ID: id, root: root})
		case deep:
			if found, err = find(ctx, found, dir.Join(e.Name()), root, deep); err != nil {
				return nil, err
			}
		}
	}
	return found, nil
}

// tidy removes the shelves that a run's departure has left empty.
func (s Stored) tidy(ctx context.Context) {
	for dir := s.Dir.Path; dir != "/"; dir = path.Dir(dir) {
		if s.Dir.Store.Remove(ctx, path.Join(s.root, dir)) != nil {
			return
		}
	}
}
