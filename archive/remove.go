package archive

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"path"
	"slices"
	"time"

	"github.com/bale/bale/commit"
	"github.com/bale/bale/internal/pipeline"
	"github.com/bale/bale/internal/sorter"
	"github.com/bale/bale/plan"
	"github.com/bale/bale/store"
	"github.com/bale/bale/work"
)

// A Removal says how Pack takes its sources away. It follows the rules of compaction: what those
// leave alone is neither packed nor removed. Directories stay.
type Removal struct {
	// MinAge leaves younger files alone, and Keep is how long undo can restore the sources. As in
	// compaction, 0 selects the default and a negative duration means none.
	MinAge, Keep time.Duration
	// AssumeClosed takes files of which the store cannot tell whether they are being written.
	AssumeClosed bool
	// Attic is the directory, on the sources' store, that keeps them; "" lets the store choose.
	Attic string
}

// groupSize is how many files one journal takes away.
const groupSize = 10_000

// A remover takes away each source whose content it finds, under its name, in the published archive.
type remover struct {
	*packer
	session commit.Options
	// hashes pairs members with sources. A key is a directory, a name, and which of the two it is.
	hashes  *sorter.Single
	scratch []byte
}

const (
	ofMember = iota
	ofSource
)

func newRemover(p *packer, traits store.Traits, tops []store.Entry) (*remover, error) {
	o, root := p.options.Remove, p.survey.root
	session := commit.Options{Run: commit.NewRunID(), Keep: max(cmp.Or(o.Keep, plan.DefaultKeep), 0), Attic: commit.Attic{Dir: o.Attic, Outside: root.Path}}
	if len(tops) > 1 || tops[0].Path != root.Path {
		return nil, errors.New("sources are removed only from a whole directory; name that, and choose files with --include")
	}
	if session.Keep > 0 && !traits.Retains {
		return nil, fmt.Errorf("%s: %w", root, commit.ErrCannotKeep)
	}
	var err error
	if p.survey.screen, err = newScreen(p.ctx, &p.survey, session, p.pace.jobs); err != nil {
		return nil, err
	}
	return &remover{packer: p, session: session, hashes: sorter.NewSingle(sortMemory(p.options.Limits))}, nil
}

func (r *remover) close() { _ = r.hashes.Close() } // it only frees temporary files

func (r *remover) add(name string, kind byte, content commit.Hash, source *store.Entry) error {
	dir, base := path.Split(name)
	r.scratch = append(append(append(append(r.scratch[:0], dir...), 0), base...), 0, kind)
	keySize := len(r.scratch)
	if r.scratch = append(r.scratch, content[:]...); source != nil {
		r.scratch = r.survey.entries.Append(r.scratch, source)
	}
	return r.hashes.Add(r.scratch[:keySize], r.scratch[keySize:])
}

func (r *remover) addSource(it *item, content commit.Hash) error {
	return r.add(it.name, ofSource, content, &it.Entry)
}

// A removed is the outcome for one group.
type removed struct {
	files int64
	skips []work.Skip
}

func (r *remover) run() error {
	guard, err := r.newGuard()
	if err == nil {
		err = hashMembers(r.ctx, r.dest, r.options.Limits, func(name string, content commit.Hash) error {
			return r.add(name, ofMember, content, nil)
		})
	}
	if err != nil {
		return fmt.Errorf("no source was removed: %w", err)
	}
	r.result.Archive = r.dest.String()
	const together = 8 // a commit mostly waits for the disk
	jobs := max(r.pace.jobs/4, together)
	queue := pipeline.NewQueue[removed](jobs)
	drain := func(keep int) {
		for queue.Len() > keep {
			done := queue.Next()
			r.result.Removed, r.survey.skipped = r.result.Removed+done.files, append(r.survey.skipped, done.skips...)
		}
	}
	defer drain(0)
	var previous string
	return r.eachGroup(func(inputs []commit.Input) error {
		dir := store.Location{Store: r.survey.root.Store, Path: path.Dir(inputs[0].File.Path)}
		if dir.Path == previous { // the group before may still hold the lock
			drain(0)
		}
		previous = dir.Path
		queue.Submit(func() removed { return r.remove(dir, commit.Change{Inputs: inputs, Guard: guard}) })
		drain(jobs)
		return r.ctx.Err()
	})
}

// eachGroup visits the sources that the archive holds, in groups that lie in one directory each.
func (r *remover) eachGroup(visit func([]commit.Input) error) error {
	var inputs []commit.Input
	var member []byte // the key and hash of the latest member
	err := r.hashes.Each(func(key, value []byte) error {
		name, kind := key[:len(key)-2], key[len(key)-1]
		if kind == ofMember {
			member = append(append(member[:0], name...), value...)
			return nil
		}
		var content commit.Hash
		e := r.survey.entries.Parse(value[copy(content[:], value):])
		dir, base, _ := bytes.Cut(name, []byte{0})
		e.Path = path.Join(r.survey.root.Path, string(dir), string(base))
		if !bytes.Equal(member, slices.Concat(name, content[:])) {
			r.survey.skipped = append(r.survey.skipped, work.Skip{Path: r.survey.root.Store.URL(e.Path), Failed: true,
				Reason: fmt.Sprintf("%s exists and does not hold it, or not with this content; pack it under another name", r.dest)})
			return nil
		}
		if len(inputs) == groupSize || len(inputs) > 0 && path.Dir(inputs[0].File.Path) != path.Dir(e.Path) {
			if err := visit(inputs); err != nil {
				return err
			}
			inputs = nil
		}
		inputs = append(inputs, commit.Input{File: &e, Hash: content})
		return nil
	})
	if err != nil || len(inputs) == 0 {
		return err
	}
	return visit(inputs)
}

// newGuard returns a check that the archive's files are still those that are there now.
func (r *remover) newGuard() (func(context.Context) error, error) {
	s := r.dest.Store
	root, err := s.Stat(r.ctx, r.dest.Path)
	files := []store.Entry{root}
	if err == nil && root.Type == store.Directory {
		files, err = store.ReadDir(r.ctx, s, root.Path)
	}
	if err == nil {
		err = s.Sync(r.ctx, r.dest.Dir().Path) // a run that was killed may not have
	}
	return func(ctx context.Context) error {
		for _, was := range files {
			if now, err := s.Stat(ctx, was.Path); err != nil || now.Size != was.Size || now.ID != was.ID {
				return fmt.Errorf("%s: %w", s.URL(was.Path), cmp.Or(err, store.ErrChanged))
			}
		}
		return nil
	}, err
}

func (r *remover) remove(dir store.Location, change commit.Change) (done removed) {
	session, err := commit.Begin(r.ctx, dir, r.session)
	if err == nil {
		if _, err = session.Commit(r.ctx, change); err == nil {
			done.files = int64(len(change.Inputs))
		}
		err = errors.Join(err, session.Close(r.ctx))
	}
	if err != nil {
		done.skips = []work.Skip{{Path: dir.String(), Failed: true,
			Reason: fmt.Sprintf("its files are packed, but not all were removed (%v); run the command again", err)}}
	}
	return done
}
