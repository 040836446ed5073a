package storetest

import (
	"bytes"
	"cmp"
	"context"
	"io/fs"
	"math/rand/v2"
	"path"
	"slices"
	"strings"

	"github.com/bale/bale/store"
	"github.com/bale/bale/store/internal/renames"
)

// A Disk is an in-memory store with rename, which can lose what was not synced.
type Disk struct {
	memory
	renames.Keeper
	root *node
	log  []*change
}

type node struct {
	entry    store.Entry
	data     []byte
	durable  bool
	children map[string]*node
}

// A slot is one name in one directory.
type slot struct {
	dir  *node
	name string
}

// A change moves a node between slots. Creation has no from, and removal no to.
type change struct {
	node     *node
	from, to slot
	unsynced []*node
}

// NewDisk returns an empty disk.
func NewDisk() *Disk {
	d := &Disk{}
	d.Keeper = renames.Keeper{FS: d}
	d.root = d.newNode(store.Directory, store.Attrs{})
	return d
}

func (d *Disk) newNode(t store.Type, attrs store.Attrs) *node {
	n := &node{entry: store.Entry{Type: t, Attrs: attrs, Links: 1, ID: store.ID{Inode: d.next()}}}
	n.entry.Owner, n.entry.Mode = cmp.Or(attrs.Owner, "user"), cmp.Or(attrs.Mode, 0o755)
	n.entry.ModTime = orNow(attrs.ModTime)
	if t == store.Directory {
		n.children = map[string]*node{}
	}
	return n
}

func (d *Disk) find(name string) *node {
	n := d.root
	for element := range strings.FieldsFuncSeq(name, func(r rune) bool { return r == '/' }) {
		if n = n.children[element]; n == nil {
			return nil
		}
	}
	return n
}

func (d *Disk) slot(name string) (slot, error) {
	dir := d.find(path.Dir(name))
	if dir == nil || dir.children == nil {
		return slot{}, fail("open", path.Dir(name), fs.ErrNotExist)
	}
	return slot{dir, path.Base(name)}, nil
}

func (c *change) apply() {
	if c.from.dir != nil {
		delete(c.from.dir.children, c.from.name)
	}
	if c.to.dir != nil {
		c.to.dir.children[c.to.name] = c.node
	}
}

func (d *Disk) record(n *node, from, to slot) {
	c := &change{node: n, from: from, to: to}
	c.unsynced = slices.DeleteFunc([]*node{from.dir, to.dir}, func(dir *node) bool { return dir == nil })
	c.apply()
	d.log = append(d.log, c)
}

// PowerCut frees all locks and loses a random share of what was not synced; with a nil rng, all of
// it. A change that survives brings with it the earlier changes to the same names.
func (d *Disk) PowerCut(rng *rand.Rand) {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.locks = nil
	needed := map[slot]bool{}
	var kept []*change
	for _, c := range slices.Backward(d.log) {
		clear(c.node.children)
		if len(c.unsynced) == 0 || needed[c.from] || needed[c.to] || rng != nil && rng.IntN(2) == 0 {
			needed[c.from], needed[c.to], needed[slot{}] = true, true, false
			kept = append(kept, c)
		}
	}
	slices.Reverse(kept)
	clear(d.root.children)
	for _, c := range kept {
		if n := c.node; !n.durable && rng == nil {
			n.data = nil
		} else if !n.durable {
			n.data = n.data[:rng.IntN(len(n.data)+1)]
		}
		c.node.durable, c.unsynced = true, nil
		c.apply()
	}
	d.log = kept
}

// SetBusy sets the answer to whether a file is open for writing.
func (d *Disk) SetBusy(name string, busy bool) {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.find(name).entry.Busy = map[bool]store.Busy{true: store.BusyYes}[busy]
}

// Append adds to a file as another program would, and reports whether the file exists.
func (d *Disk) Append(name string, data []byte) bool {
	d.mu.Lock()
	defer d.mu.Unlock()
	n := d.find(name)
	if n != nil {
		n.data = append(n.data, data...)
	}
	return n != nil
}

// Traits implements store.Store.
func (*Disk) Traits(context.Context, string) (store.Traits, error) {
	return store.Traits{Renames: true, Retains: true, User: "user"}, nil
}

func (n *node) describe(name string) store.Entry {
	e := n.entry
	e.Path, e.Size, e.Busy = name, int64(len(n.data)), store.BusyUnknown
	return e
}

// Stat implements store.Store.
func (d *Disk) Stat(_ context.Context, name string) (store.Entry, error) {
	d.mu.Lock()
	defer d.mu.Unlock()
	if n := d.find(name); n != nil {
		return n.describe(name), nil
	}
	return store.Entry{}, fail("stat", name, fs.ErrNotExist)
}

// List implements store.Store.
func (d *Disk) List(_ context.Context, dir string, page func([]store.Entry) error) error {
	d.mu.Lock()
	n := d.find(dir)
	if n == nil {
		d.mu.Unlock()
		return fail("list", dir, fs.ErrNotExist)
	}
	var entries []store.Entry
	for name, child := range n.children {
		entries = append(entries, child.describe(path.Join(dir, name)))
	}
	d.mu.Unlock()
	defer clear(entries) // to catch a caller that keeps them
	return page(entries)
}

func (d *Disk) same(e store.Entry) (*node, error) {
	n := d.find(e.Path)
	if n == nil {
		return nil, fail("open", e.Path, fs.ErrNotExist)
	}
	if !n.describe(e.Path).Same(e) {
		return nil, fail("open", e.Path, store.ErrChanged)
	}
	return n, nil
}

// Open implements store.Store.
func (d *Disk) Open(_ context.Context, e store.Entry) (store.File, error) {
	d.mu.Lock()
	defer d.mu.Unlock()
	n, err := d.same(e)
	if err != nil {
		return nil, err
	}
	return memoryFile{bytes.NewReader(n.data)}, nil
}

// Inspect implements store.Store.
func (d *Disk) Inspect(_ context.Context, files []*store.Entry, busy bool) store.Errors {
	d.mu.Lock()
	defer d.mu.Unlock()
	return store.Each(len(files), 1, func(i int) error {
		n, err := d.same(*files[i])
		if err == nil && busy {
			files[i].Busy = cmp.Or(n.entry.Busy, store.BusyNo)
		}
		return err
	})
}

func (d *Disk) add(name string, t store.Type, attrs store.Attrs) (*node, error) {
	d.mu.Lock()
	defer d.mu.Unlock()
	at, err := d.slot(name)
	if err != nil {
		return nil, err
	}
	if d.find(name) != nil {
		return nil, fail("create", name, fs.ErrExist)
	}
	n := d.newNode(t, attrs)
	d.record(n, slot{}, at)
	return n, nil
}

// Mkdir implements store.Store.
func (d *Disk) Mkdir(_ context.Context, dir string, attrs store.Attrs) error {
	_, err := d.add(dir, store.Directory, attrs)
	return err
}

// Create implements store.Store.
func (d *Disk) Create(ctx context.Context, name string, attrs store.Attrs) (store.Stage, error) {
	n, err := d.add(name, store.Regular, attrs)
	if err != nil {
		return nil, err
	}
	return &memoryStage{
		write: func(p []byte) {
			d.mu.Lock()
			defer d.mu.Unlock()
			n.data = append(n.data, p...)
		},
		finish: func() error {
			d.mu.Lock()
			defer d.mu.Unlock()
			n.durable = true
			return nil
		},
		abort: func() { _ = d.Remove(ctx, name) },
	}, nil
}

func (d *Disk) rename(from, to string, overwrite bool) error {
	d.mu.Lock()
	defer d.mu.Unlock()
	n := d.find(from)
	if n == nil {
		return fail("rename", from, fs.ErrNotExist)
	}
	if !overwrite && d.find(to) != nil {
		return fail("rename", to, fs.ErrExist)
	}
	source, _ := d.slot(from)
	target, err := d.slot(to)
	if err == nil {
		d.record(n, source, target)
	}
	return err
}

// Publish implements store.Store.
func (d *Disk) Publish(_ context.Context, from, to string) error { return d.rename(from, to, false) }

// Replace implements store.Store.
func (d *Disk) Replace(_ context.Context, from, to string) error { return d.rename(from, to, true) }

// MoveDir implements store.Store.
func (d *Disk) MoveDir(_ context.Context, from, to string) error { return d.rename(from, to, false) }

// Remove implements store.Store.
func (d *Disk) Remove(_ context.Context, name string) error {
	d.mu.Lock()
	defer d.mu.Unlock()
	n := d.find(name)
	if n == nil {
		return nil
	}
	if len(n.children) > 0 {
		return fail("remove", name, fs.ErrExist)
	}
	at, _ := d.slot(name)
	d.record(n, at, slot{})
	return nil
}

// Sync implements store.Store.
func (d *Disk) Sync(_ context.Context, dir string) error {
	d.mu.Lock()
	defer d.mu.Unlock()
	n := d.find(dir)
	if n == nil {
		return fail("sync", dir, fs.ErrNotExist)
	}
	for _, c := range d.log {
		c.unsynced = slices.DeleteFunc(c.unsynced, func(dir *node) bool { return dir == n })
	}
	return nil
}
