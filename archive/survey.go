package archive

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"strings"
	"sync"
	"unicode/utf8"

	"github.com/bale/bale/commit"
	"github.com/bale/bale/format/har"
	"github.com/bale/bale/format/seqfile"
	"github.com/bale/bale/internal/entrycodec"
	"github.com/bale/bale/internal/pipeline"
	"github.com/bale/bale/internal/sorter"
	"github.com/bale/bale/store"
	"github.com/bale/bale/work"
)

// A survey lists all that is to be packed before anything is written, in bounded memory.
type survey struct {
	root, dest store.Location
	format     Format
	options    *PackOptions
	// screen is set if the files are to be removed.
	screen *screen

	mu      sync.Mutex
	sorted  *sorter.Single
	entries entrycodec.Codec
	scratch []byte
	access  accessSummary
	files   int64
	skipped []work.Skip
	// unfit counts the skips that the format cannot hold.
	unfit int
}

// An item is a file or directory to be packed, and its name in the archive.
type item struct {
	store.Entry
	name string
	// empty is set on a directory of which nothing is packed.
	empty bool
}

// list finds the given paths below the root, and all below them.
func (s *survey) list(ctx context.Context, tops []store.Entry, jobs int) error {
	type listed struct {
		dirs []store.Entry
		err  error
	}
	dirs, err := s.addTops(ctx, tops)
	queue := pipeline.NewQueue[listed](jobs)
	for queue.Len() > 0 || err == nil && len(dirs) > 0 {
		for ; err == nil && len(dirs) > 0 && queue.Len() < 4*jobs; dirs = dirs[:len(dirs)-1] {
			dir := dirs[len(dirs)-1]
			queue.Submit(func() (l listed) {
				l.dirs, l.err = s.listDirectory(ctx, dir)
				return l
			})
		}
		l := queue.Next()
		dirs, err = append(dirs, l.dirs...), cmp.Or(err, l.err)
	}
	return err
}

// addTops adds the tops and the directories that lead to them, and returns those to be listed.
func (s *survey) addTops(ctx context.Context, tops []store.Entry) ([]store.Entry, error) {
	seen := map[string]bool{}
	for _, top := range tops {
		for dir := top.Path; dir != s.root.Path; {
			if dir = path.Dir(dir); seen[dir] {
				break
			}
			seen[dir] = true
			e, err := s.root.Store.Stat(ctx, dir)
			if err == nil {
				_, err = s.add(ctx, []store.Entry{e})
			}
			if err != nil {
				return nil, err
			}
		}
	}
	return s.add(ctx, tops)
}

func (s *survey) listDirectory(ctx context.Context, dir store.Entry) (dirs []store.Entry, err error) {
	list := s.root.Store.List
	if s.screen != nil {
		list = s.screen.list
	}
	err = list(ctx, dir.Path, func(page []store.Entry) error {
		found, err := s.add(ctx, page)
		dirs = append(dirs, found...)
		return err
	})
	return dirs, err
}

func (s *survey) selects(e *store.Entry) bool {
	name := store.Rel(s.root.Path, e.Path)
	if s.dest == (store.Location{Store: s.root.Store, Path: e.Path}) {
		return false
	}
	if e.Type != store.Directory {
		return s.options.Filter.Selects(name)
	}
	return name == "" || !commit.IsDraft(*e) && !commit.IsState(*e) && !s.options.Filter.Excludes(name)
}

// add records the entries that are selected, and returns the directories among them.
func (s *survey) add(ctx context.Context, page []store.Entry) (dirs []store.Entry, err error) {
	var selected, guarded []*store.Entry
	for i := range page {
		if e := &page[i]; s.selects(e) {
			if selected = append(selected, e); s.screen == nil && e.Type == store.Regular && !isPublic(e) {
				guarded = append(guarded, e)
			}
		}
	}
	if err := s.root.Store.Inspect(ctx, guarded, false).First(); err != nil {
		return nil, err
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, e := range selected {
		key := store.Rel(s.root.Path, e.Path)
		if err := s.fit(e); err != nil && key != "" {
			s.skipped = append(s.skipped, work.Skip{Path: s.root.Store.URL(e.Path), Reason: err.Error(), Failed: !s.options.SkipUnsupported})
			s.unfit++
			continue
		}
		if e.Type != store.Directory {
			s.files++
			s.options.Progress.Found(1, e.Size)
		} else if dirs = append(dirs, *e); key != "" {
			key += "/" // so that a directory sorts just before what it holds
		}
		s.access.add(e)
		s.scratch = s.entries.Append(append(s.scratch[:0], key...), e)
		if err := s.sorted.Add(s.scratch[:len(key)], s.scratch[len(key):]); err != nil {
			return nil, err
		}
	}
	return dirs, nil
}

// fit reports what the format cannot hold, or Hadoop could not read back.
func (s *survey) fit(e *store.Entry) error {
	const lengthSize = 4
	switch {
	case e.Type == store.Symlink:
		return errors.New("no Hadoop archive can hold a symbolic link")
	case e.Type == store.Special:
		return errors.New("no Hadoop archive can hold a FIFO, socket or device")
	case e.Offline:
		return errors.New("it is in cold storage, and must be recalled first")
	case s.format == HAR:
		return har.CheckName(e.Name())
	case !utf8.ValidString(e.Name()):
		return errors.New("its name is not UTF-8")
	case s.format != TFile && e.Size > seqfile.MaxValueSize-lengthSize:
		return fmt.Errorf("a SequenceFile holds up to %d MiB a member; a .har or .tfile has no limit", seqfile.MaxValueSize>>20)
	}
	return nil
}

// each visits the items in order of name, the root first. A directory counts if the filter selects
// it or something below it.
func (s *survey) each(visit func(item) error) error {
	var held []item // directories that nothing has followed yet, each within the one before
	release := func(next string) error {
		for len(held) > 0 {
			last := &held[len(held)-1]
			if last.name == "" || strings.HasPrefix(next, last.name+"/") && !strings.HasSuffix(next, "/") {
				break
			} else if strings.HasPrefix(next, last.name+"/") {
				return nil
			}
			if last.empty = s.options.Filter.Selects(last.name); last.empty {
				break
			}
			held = held[:len(held)-1]
		}
		for _, dir := range held {
			if err := visit(dir); err != nil {
				return err
			}
		}
		held = held[:0]
		return nil
	}
	previous := "/"
	err := s.sorted.Each(func(key, value []byte) error {
		if string(key) == previous { // it lies below two of the tops
			return nil
		}
		previous = string(key)
		if err := release(previous); err != nil {
			return err
		}
		it := item{Entry: s.entries.Parse(value), name: strings.TrimSuffix(previous, "/")}
		if it.Path = path.Join(s.root.Path, it.name); it.Type == store.Directory {
			held = append(held, it)
			return nil
		}
		return visit(it)
	})
	if err != nil {
		return err
	}
	return release("")
}

func modeOf(e *store.Entry) fs.FileMode {
	switch {
	case e.Type == store.Directory:
		return cmp.Or(e.Mode, 0o755) | fs.ModeDir
	case e.Owner == "": // the store has no permissions
		return 0o644
	}
	return e.Mode
}
