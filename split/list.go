package split

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"slices"
	"strings"

	"github.com/bale/bale/codec"
	"github.com/bale/bale/internal/storefile"
	"github.com/bale/bale/store"
	"github.com/bale/bale/work"
)

// ErrSubdirectory means that an input directory holds another, and ListOptions.Recursive is not set.
var ErrSubdirectory = errors.New("is a directory inside an input directory")

// ListOptions tune List.
type ListOptions struct {
	// Recursive takes the files of subdirectories too.
	Recursive bool
	// Locate asks the stores that know it which hosts hold each block.
	Locate bool
	// Warn, if not nil, is told of each file that cannot be split because its index is wrong.
	Warn func(work.Skip)
}

// List returns the files that patterns name: files, directories and globs. Like Hadoop it leaves
// out names that start with _ or a dot. It also leaves out .lzo.index files, and takes the data
// file of a MapFile for the directory.
func List(ctx context.Context, r Resolver, patterns []string, o ListOptions) ([]File, error) {
	l := &lister{resolver: r, ListOptions: o}
	for _, pattern := range patterns {
		first := len(l.files)
		if err := l.addPattern(ctx, pattern); err != nil {
			return nil, err
		}
		if err := l.complete(ctx, l.files[first:]); err != nil {
			return nil, err
		}
	}
	return l.files, nil
}

type lister struct {
	ListOptions
	resolver Resolver
	files    []File
	parallel int      // of the current pattern's store
	open     []string // the directories being listed, to notice a cycle of links
}

func (l *lister) addPattern(ctx context.Context, pattern string) error {
	at, err := l.resolver.Resolve(ctx, pattern)
	if err != nil {
		return err
	}
	matches, err := store.Glob(ctx, at.Store, at.Path)
	if err != nil {
		return err
	}
	traits, err := at.Store.Traits(ctx, path.Dir(matches[0].Path))
	if err != nil {
		return err
	}
	l.parallel = traits.Parallel
	for _, e := range matches {
		// A shell's glob names _SUCCESS too, so an empty file is passed over in silence.
		if e.Path == at.Path && store.Hidden(e.Name()) && (e.Size > 0 || e.Type == store.Directory) {
			return fmt.Errorf("%s: Hadoop reads nothing whose name starts with _ or a dot; rename it", at)
		}
		if err := l.add(ctx, at.Store, e); err != nil {
			return err
		}
	}
	return nil
}

func (l *lister) add(ctx context.Context, s store.Store, e store.Entry) (err error) {
	if name := e.Name(); store.Hidden(name) || isIndex(name) {
		return nil
	}
	url := s.URL(e.Path)
	if e.Type == store.Symlink {
		if s, e, err = stat(ctx, l.resolver, url); err != nil {
			return err
		}
	}
	switch e.Type {
	case store.Directory:
		return l.addDirectory(ctx, s, e.Path)
	case store.Regular:
		l.files = append(l.files, File{Path: url, Size: e.Size, BlockSize: e.BlockSize, source: &source{store: s, entry: e, parallel: l.parallel}})
		return nil
	}
	return fmt.Errorf("%s is neither a file, a directory nor a link to one", url)
}

func (l *lister) addDirectory(ctx context.Context, s store.Store, dir string) error {
	children, err := store.ReadDir(ctx, s, dir)
	if err != nil {
		return err
	}
	children = slices.DeleteFunc(children, func(e store.Entry) bool { return store.Hidden(e.Name()) })
	switch url := s.URL(dir); {
	case isMapFile(ctx, s, children):
		children = children[:1]
	case len(l.open) > 0 && !l.Recursive:
		return fmt.Errorf("%s %w", url, ErrSubdirectory)
	case slices.Contains(l.open, dir):
		return fmt.Errorf("%s holds a link to itself", url)
	}
	l.open = append(l.open, dir)
	defer func() { l.open = l.open[:len(l.open)-1] }()
	for _, child := range children {
		if err := l.add(ctx, s, child); err != nil {
			return err
		}
	}
	return nil
}

func isMapFile(ctx context.Context, s store.Store, children []store.Entry) bool {
	if len(children) != 2 || children[0].Name() != "data" || children[1].Name() != "index" {
		return false
	}
	magic := make([]byte, 3)
	return store.ReadInto(ctx, s, children[1], magic) == nil && string(magic) == "SEQ"
}

func isIndex(name string) bool {
	name, ok := strings.CutSuffix(strings.TrimSuffix(name, ".tmp"), codec.IndexSuffix)
	return ok && codec.BySuffix(name) == codec.Lzop
}

func stat(ctx context.Context, r Resolver, url string) (store.Store, store.Entry, error) {
	at, err := r.Resolve(ctx, url)
	if err != nil {
		return nil, store.Entry{}, err
	}
	e, err := at.Store.Stat(ctx, at.Path)
	return at.Store, e, err
}

// complete finds out what a listing does not tell: block locations and indexes.
func (l *lister) complete(ctx context.Context, files []File) error {
	if l.Locate {
		if err := locate(ctx, files); err != nil {
			return cmp.Or(ctx.Err(), err)
		}
	}
	stale := make([]error, len(files))
	errs := store.Each(len(files), max(l.parallel, 1), func(i int) error {
		f := &files[i]
		c := codec.BySuffix(f.Path)
		f.Splittable = c.Splittable()
		if c == codec.Lzop {
			f.Starts, stale[i] = readIndex(ctx, f)
			f.Splittable = len(f.Starts) > 0
		}
		return ctx.Err()
	})
	for i, err := range stale {
		if err != nil && l.Warn != nil {
			l.Warn(work.Skip{Path: files[i].Path, Reason: fmt.Sprintf("it is not split, because its index is unusable (%v); run bale index", err)})
		}
	}
	return cmp.Or(ctx.Err(), errs.First())
}

// locate sets the blocks of the files whose stores know them.
func locate(ctx context.Context, files []File) error {
	byStore := map[store.Locator][]*File{}
	for i, f := range files {
		if locator, ok := f.source.store.(store.Locator); ok && f.Size > 0 {
			byStore[locator] = append(byStore[locator], &files[i])
		}
	}
	for locator, files := range byStore {
		entries := make([]*store.Entry, len(files))
		for i, f := range files {
			entries[i] = &f.source.entry
		}
		blocks, errs := locator.Blocks(ctx, entries)
		if err := errs.First(); err != nil {
			return err
		}
		for i, f := range files {
			f.Blocks = fitBlocks(blocks[i], f.Size)
		}
	}
	return nil
}

// fitBlocks makes blocks tile the listed size, which they may not for a file that is being written.
func fitBlocks(blocks []store.Block, size int64) []store.Block {
	blocks = slices.DeleteFunc(blocks, func(b store.Block) bool { return b.Offset >= size })
	if last := len(blocks) - 1; last >= 0 {
		blocks[last].Length = size - blocks[last].Offset
	}
	return blocks
}

// readIndex returns the offsets in the index of an lzop file, after checking them against the file.
func readIndex(ctx context.Context, f *File) ([]int64, error) {
	src := f.source
	e, err := src.store.Stat(ctx, src.entry.Path+codec.IndexSuffix)
	switch {
	case errors.Is(err, fs.ErrNotExist), err == nil && e.Size == 0:
		return nil, nil
	case err != nil:
		return nil, err
	}
	file, err := src.store.Open(ctx, src.entry)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	return storefile.ReadIndex(ctx, src.store, storefile.Content(ctx, src.entry, file), e, src.parallel)
}
