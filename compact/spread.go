package compact

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/bale/bale/commit"
	"github.com/bale/bale/engine"
	"github.com/bale/bale/format"
	"github.com/bale/bale/plan"
	"github.com/bale/bale/store"
)

// mergeOnEngine has tasks stage the outputs for files, and commits them.
func (d *directory) mergeOnEngine(ctx context.Context, files []*plan.File) (err error) {
	if err := d.lock(ctx); err != nil {
		return err
	}
	s := &spread{directory: d}
	if d.copy == nil {
		s.stage, err = d.session.StageDir(ctx)
	} else { // inside the directory's copy, whose policies it must share
		s.stage = d.copy.place(d.Dir.Join(".bale-stage-" + commit.NewID()).Path)
		err = s.stage.Store.Mkdir(ctx, s.stage.Path, store.Attrs{})
		defer func() {
			err = errors.Join(err, store.RemoveAll(context.WithoutCancel(ctx), s.stage.Store, s.stage.Path))
		}()
	}
	if err == nil {
		err = d.leaveRepeats(ctx, files)
	}
	for try := 0; try < mergeTries && err == nil && len(undecided(files)) > 0; try++ {
		var units []*unit
		units, err = s.stageAll(ctx, undecided(files))
		for i := 0; i < len(units) && err == nil; i++ {
			err = s.commit(ctx, units[i])
		}
	}
	if err == nil {
		leaveAll(files, errContested)
	}
	return err
}

// A spread is the merging of one directory by tasks.
type spread struct {
	*directory
	stage    store.Location
	followUp bool // the files have been to a task before
}

// A piece is a file to merge: one of the directory's, or else the small last output of a unit.
type piece struct {
	chunkFile
	file *plan.File
	unit *unit
}

// stageAll returns the units that are to replace files, and sets the Err of the others.
//
// Each chunk ends in a small output for each group, and may leave files that have their like in
// another chunk. Those are merged in turn, before anything is published, until one chunk holds all.
func (s *spread) stageAll(ctx context.Context, files []*plan.File) (units []*unit, err error) {
	pieces := make([]piece, 0, len(files))
	for _, f := range files {
		pieces = append(pieces, piece{Entry: *f.Entry, Sidecars: f.Sidecars, file: f})
	}
	size := s.opts.Engine.TaskSize()
	for first := true; len(pieces) > 1 || first; first = false {
		runs := engine.Divide(pieces, size, func(p piece) int64 { return engine.Weight(1, p.Entry.Size) })
		results, err := s.dispatcher.await(ctx, s.request(runs))
		if err != nil {
			return nil, err
		}
		before := len(pieces)
		pieces, s.followUp = nil, true
		for i, run := range runs {
			done, again, err := s.receive(run, results[i], first)
			if err != nil {
				return nil, err
			}
			units, pieces = append(units, done...), append(pieces, again...)
		}
		if len(runs) == 1 || !first && len(pieces) == before {
			break
		}
		size = max(size, engine.Weight(1024, 8*s.rules.TargetSize)) // or like might never meet like
		slices.SortStableFunc(pieces, func(a, b piece) int { return plan.Compare(a.firstName(), b.firstName()) })
	}
	for _, p := range pieces {
		if p.unit != nil {
			units = append(units, p.unit)
		}
	}
	slices.SortFunc(units, func(a, b *unit) int { return plan.Compare(a.files[0].Name(), b.files[0].Name()) })
	return units, nil
}

func (p piece) firstName() string {
	if p.unit != nil {
		return p.unit.files[0].Name()
	}
	return p.file.Name()
}

func (s *spread) request(runs [][]piece) *request {
	r := &request{dir: s.Dir, stage: s.stage, followUp: s.followUp}
	for _, run := range runs {
		c := chunk{Dir: s.Dir.String(), Stage: s.stage.String(), NameID: s.namer.ID}
		for _, p := range run {
			c.Files = append(c.Files, p.chunkFile)
		}
		r.chunks = append(r.chunks, c)
	}
	return r
}

// receive takes in a chunk's result. It returns the units that are complete, and the pieces that
// may merge further.
func (s *spread) receive(run []piece, result chunkResult, first bool) (done []*unit, again []piece, err error) {
	if result.Failure != "" || len(result.Files) != len(run) {
		return nil, nil, fmt.Errorf("a task failed: %s", cmp.Or(result.Failure, "its result does not match its files"))
	}
	s.note(result.Notes...)
	for i, p := range run {
		switch o := result.Files[i]; {
		case o.Left.Reason == "":
		case p.unit != nil && o.Left.Failed && !o.Open:
			return nil, nil, fmt.Errorf("an output could not be read again: %s", o.Left.Reason)
		case p.unit != nil:
			again = append(again, p)
		default:
			if p.file.Err = (&format.Refusal{Reason: o.Left.Reason, NeedsDecision: o.Left.Failed}); o.Open && first {
				again = append(again, p)
			}
		}
	}
	for _, staged := range result.Units {
		u, err := s.join(run, result.Files, staged)
		if err != nil {
			return nil, nil, err
		}
		if s.rules.Small(u.outputs[len(u.outputs)-1].main().Size) {
			again = append(again, tail(u))
		} else {
			done = append(done, u)
		}
	}
	return done, again, nil
}

// join returns a task's unit, in which each tail stands for the files that it was made of.
func (s *spread) join(run []piece, outcomes []outcome, staged stagedUnit) (*unit, error) {
	u, kind := &unit{}, &format.Kind{Label: staged.Label}
	var notes []string
	for _, i := range staged.Inputs {
		p := run[i]
		if p.unit == nil {
			*p.file.Entry, p.file.Kind, p.file.Err = outcomes[i].Entry, kind, nil
			u.files, u.hashes = append(u.files, p.file), append(u.hashes, outcomes[i].Hash)
			continue
		}
		last := len(p.unit.outputs) - 1
		// A copy takes no hash of what it streams.
		if read := outcomes[i].Hash; read != p.unit.outputs[last].main().Hash && (s.copy == nil || read != commit.Hash{}) {
			return nil, fmt.Errorf("%s: %w", p.unit.outputs[last].at, commit.ErrMismatch)
		}
		u.files, u.hashes = append(u.files, p.unit.files...), append(u.hashes, p.unit.hashes...)
		u.outputs, notes = append(u.outputs, p.unit.outputs[:last]...), append(notes, p.unit.outputs[last].merged.Notes...)
	}
	for _, described := range staged.Outputs {
		o := &output{staged: described.Files, merged: format.Merged{Notes: slices.Concat(notes, described.Notes)}}
		o.name, o.at = o.main().Name, s.stage.Join(o.main().Staged)
		s.rename(o)
		u.outputs = append(u.outputs, o)
	}
	return u, nil
}

// rename gives an output the directory's next number, since tasks all count from the same.
func (s *spread) rename(o *output) {
	name := s.namer.Renumber(o.name)
	for i, file := range o.staged {
		o.staged[i].Name = name + strings.TrimPrefix(file.Name, o.name)
	}
	o.name = name
}

// tail describes the last output of u as one more of its inputs.
func tail(u *unit) piece {
	o, e := u.outputs[len(u.outputs)-1].main(), *u.files[0].Entry
	e.Path, e.Size = strings.TrimSuffix(e.Path, e.Name())+o.Name, o.Size
	for _, f := range u.files {
		if f.ModTime.After(e.ModTime) {
			e.ModTime = f.ModTime
		}
	}
	return piece{Entry: e, Staged: o.Staged, unit: u}
}

func (s *spread) commit(ctx context.Context, u *unit) error {
	for _, o := range u.outputs {
		s.rename(o) // so that the names sort as the records did
		for i := 0; i < len(o.staged) && s.copy != nil; i++ {
			if err := s.stage.Store.Publish(ctx, s.stage.Join(o.staged[i].Staged).Path, s.stage.Dir().Join(o.staged[i].Name).Path); err != nil {
				return err
			}
		}
	}
	return s.commitUnit(ctx, u)
}
