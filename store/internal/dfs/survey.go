package dfs

import (
	"context"
	"path"
	"slices"

	"github.com/bale/bale/internal/pipeline"
	"github.com/bale/bale/store"
)

// Blocks implements store.Locator.
func (s *Store) Blocks(ctx context.Context, files []*store.Entry) ([][]store.Block, store.Errors) {
	blocks := make([][]store.Block, len(files))
	return blocks, s.survey(ctx, pathsOf(files), true, func(i int, now Status, err error) error {
		if err == nil && now.ID != files[i].ID {
			err = store.ErrChanged
		} else if err == nil && now.Blocks != nil {
			blocks[i], err = now.Blocks()
		}
		return s.fail(files[i].Path, err)
	})
}

func pathsOf(files []*store.Entry) []string {
	paths := make([]string, len(files))
	for i, e := range files {
		paths[i] = e.Path
	}
	return paths
}

// Inspect implements store.Store.
func (s *Store) Inspect(ctx context.Context, files []*store.Entry, busy bool) store.Errors {
	paths := pathsOf(files)
	return s.survey(ctx, paths, busy, func(i int, now Status, err error) error {
		var acl []string
		switch {
		case err != nil:
		case now.Type == store.Regular && !now.Same(*files[i]):
			err = store.ErrChanged
		case now.HasACL:
			acl, err = s.client.ACL(ctx, now.Path)
		}
		if err == nil {
			*files[i] = now.entry(acl)
		}
		return s.fail(paths[i], err)
	})
}

// worthListing is how many wanted files make a page of a listing cheaper than a call for each.
const worthListing = 50

// survey passes the present status of each path to visit, on several goroutines. Where many share
// a directory it lists them, hundreds to a call.
func (s *Store) survey(ctx context.Context, paths []string, busy bool, visit func(i int, now Status, err error) error) store.Errors {
	byDir := map[string][]int{}
	for i, p := range paths {
		byDir[path.Dir(p)] = append(byDir[path.Dir(p)], i)
	}
	var runs [][]int
	for _, indexes := range byDir {
		slices.SortFunc(indexes, func(a, b int) int { return compareNames(paths[a], paths[b]) })
		runs = slices.AppendSeq(runs, slices.Chunk(indexes, 1000))
	}
	look := s.client.Stat
	if busy {
		look = s.client.Locate
	}
	// A few runs at a time keep each visit close to its listing, and the NameNode busy meanwhile.
	const together = 4
	errs, listed := make(store.Errors, len(paths)), make([]*Status, len(paths))
	pipeline.For(len(runs), together, func(r int) {
		run := runs[r]
		s.listRun(ctx, paths, run, busy, listed)
		pipeline.For(len(run), s.Jobs/min(len(runs), together), func(n int) {
			if i := run[n]; listed[i] != nil {
				errs[i], listed[i] = visit(i, *listed[i], nil), nil
			} else {
				now, err := look(ctx, paths[i])
				errs[i] = visit(i, now, err)
			}
		})
	})
	if errs.First() == nil {
		return nil
	}
	return errs
}

// listRun fills in listed for as much of a sorted run of one directory as listing pays for. What
// it misses, for whatever reason, is asked for singly.
func (s *Store) listRun(ctx context.Context, paths []string, run []int, busy bool, listed []*Status) {
	for len(run) >= worthListing {
		dir, name := path.Split(paths[run[0]])
		page, more, err := s.client.List(ctx, path.Clean(dir), justBefore(name), busy)
		if err != nil {
			return
		}
		found := 0
		for _, status := range page {
			for ; len(run) > 0 && compareNames(paths[run[0]], status.Path) <= 0; run = run[1:] {
				if paths[run[0]] == status.Path && (!busy || status.Busy != store.BusyUnknown) {
					listed[run[0]] = &status
					found++
				}
			}
		}
		if !more || found < worthListing {
			return
		}
	}
}

// compareNames orders names as a NameNode does: by signed bytes.
func compareNames(a, b string) int {
	for i := range min(len(a), len(b)) {
		if a[i] != b[i] {
			return int(int8(a[i])) - int(int8(b[i]))
		}
	}
	return len(a) - len(b)
}

// justBefore returns a name that sorts before the given one, with few others between them.
func justBefore(name string) string {
	runes := []rune(name)
	return string(runes[:max(len(runes)-1, 0)])
}
