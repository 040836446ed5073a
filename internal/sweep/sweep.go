// Package sweep interrupts compact, undo and vacuum at every call that they make to a store, and
// checks that no record is ever out of sight and that recovery ends with each there exactly once.
package sweep

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"sync"
	"testing"

	"github.com/bale/bale/codec"
	"github.com/bale/bale/compact"
	"github.com/bale/bale/store"
	"github.com/bale/bale/store/storetest"
)

// A Target is a store to sweep.
type Target struct {
	// NewDir returns a new, empty directory.
	NewDir func(t *testing.T) store.Location
	// Crash, if set, does to the latest directory what the death of the machine would. step seeds its choices.
	Crash func(step int)
	// ExpireLocks, if set, frees the locks of a holder that has stalled.
	ExpireLocks func()
	// ChangesOnly passes over the calls that only read, where a store is too slow for them all:
	// a crash there leaves what a crash at the next change does.
	ChangesOnly bool
	// Stride, if more than 1, tries only that share of the calls, a different one for each fault.
	Stride int
}

// An operation is a command to interrupt.
type operation struct {
	name      string
	compacted bool // it starts from a compacted directory
	retains   bool // it needs a store that retains
	run       func(ctx context.Context, dir store.Location) error
}

func compaction(o compact.Options) func(context.Context, store.Location) error {
	return func(ctx context.Context, dir store.Location) error {
		o := o
		if traits, err := dir.Store.Traits(ctx, dir.Path); err != nil {
			return err
		} else if !traits.Retains {
			o.Keep = compact.None
		}
		o.MinAge, o.Yes, o.Jobs = compact.None, true, 1
		r, err := compact.Run(ctx, dir, o)
		if err != nil {
			return err
		}
		return failure(r.Account)
	}
}

func undo(ctx context.Context, dir store.Location) error {
	r, err := compact.Undo(ctx, dir, compact.Common{})
	if err != nil {
		return err
	}
	for i, s := range r.Skipped {
		r.Skipped[i].Failed = s.Failed && !strings.Contains(s.Reason, "have been deleted")
	}
	return failure(r.Account)
}

func vacuum(all bool) func(context.Context, store.Location) error {
	return func(ctx context.Context, dir store.Location) error {
		r, err := compact.Vacuum(ctx, dir, compact.VacuumOptions{All: all})
		if err != nil {
			return err
		}
		return failure(r.Account)
	}
}

func failure(a compact.Account) error {
	for _, s := range a.Skipped {
		if s.Failed {
			return fmt.Errorf("%s: %s", s.Path, s.Reason)
		}
	}
	return nil
}

var (
	plainCompaction = compaction(compact.Options{})
	operations      = []operation{
		{name: "compact", run: plainCompaction},
		{name: "keep0", retains: true, run: compaction(compact.Options{Keep: compact.None, Codec: &codec.Lzop})},
		{name: "cut", run: compaction(compact.Options{Codec: &codec.Snappy, TargetSize: 130})},
		{name: "undo", compacted: true, retains: true, run: undo},
		{name: "vacuum", compacted: true, retains: true, run: vacuum(true)},
	}
	recoveries = []func(context.Context, store.Location) error{vacuum(false), plainCompaction, undo, vacuum(true)}
)

// A fault is what happens at the chosen call.
type fault string

const (
	crash     fault = "crash"      // this call and all later ones fail
	refusal   fault = "refusal"    // this call alone fails
	lostReply fault = "lost-reply" // this call takes effect, and then fails
	stall     fault = "stall"      // before this call, another process takes over
)

var errInjected = errors.New("injected fault")

// Run sweeps a store.
func Run(t *testing.T, target Target) {
	t.Helper()
	dir := target.NewDir(t)
	traits, err := dir.Store.Traits(t.Context(), dir.Path)
	if err != nil {
		t.Fatal(err)
	}
	stride := max(target.Stride, 1)
	for n, op := range operations {
		for m, f := range []fault{crash, refusal, lostReply, stall} {
			if op.retains && !traits.Retains || f == stall && target.ExpireLocks == nil {
				continue
			}
			t.Run(op.name+"/"+string(f), func(t *testing.T) {
				step := (n + m) % stride
				for (&trial{T: t, Target: target, op: op, fault: f, step: step}).run() {
					step += stride
				}
				if step < 3 {
					t.Fatalf("only %d calls were made", step)
				}
				t.Logf("%d calls", step)
			})
		}
	}
}

// A trial is one fault at one call.
type trial struct {
	*testing.T
	Target
	op    operation
	fault fault
	step  int
	dir   store.Location

	mu    sync.Mutex
	calls int
	lost  bool   // the stalled holder has lost its lock
	where string // the call that was struck
}

// run reports whether the operation got as far as the chosen call.
func (t *trial) run() bool {
	ctx := t.Context()
	t.dir = t.NewDir(t.T)
	for name, content := range files {
		storetest.Put(t, t.dir.Join(name), content)
	}
	if t.op.compacted {
		t.ok("the first compaction", plainCompaction(ctx, t.dir))
	}
	err := t.interrupted(t.op.run)
	if t.where == "" {
		t.ok("the undisturbed operation", err)
		t.check("afterwards", exactlyOnce)
		return false
	}
	if t.fault != stall && err == nil {
		t.check("after a success", exactlyOnce)
	}
	t.check("before recovery", atLeastOnce)

	recovery := recoveries[t.step%len(recoveries)]
	if t.fault == crash && t.Crash != nil { // recovery may be cut short too
		t.calls, t.step = 0, t.step*7%40
		_ = t.interrupted(recovery)
		t.check("before the second recovery", atLeastOnce)
	}
	t.ok("recovery", recovery(ctx, t.dir))
	t.check("after recovery", exactlyOnce)
	t.ok("a later undo", undo(ctx, t.dir))
	t.check("after a later undo", exactlyOnce)
	return true
}

func (t *trial) interrupted(run func(context.Context, store.Location) error) error {
	faulty := &storetest.Faulty{Store: t.dir.Store, Before: t.strike}
	if t.fault == lostReply {
		faulty.Before, faulty.After = func(string, string) error { return nil }, t.strike
	}
	if bucket, ok := t.dir.Store.(*storetest.Bucket); ok && t.fault != stall {
		bucket.Between = t.strike
		defer func() { bucket.Between = nil }()
	}
	err := run(t.Context(), store.Location{Store: faulty, Path: t.dir.Path})
	faulty.Exit()
	if t.fault == crash && t.Crash != nil {
		t.Crash(t.step)
	}
	return err
}

var reads = map[string]bool{"traits": true, "attics": true, "stat": true, "list": true, "open": true, "read": true, "inspect": true, "held": true}

func (t *trial) strike(op, path string) error {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.fault == crash && t.calls > t.step {
		return errInjected
	}
	if t.lost = t.lost && op != "lock"; t.lost && op == "restore" {
		return t.fence()
	}
	if t.ChangesOnly && reads[op] {
		return nil
	}
	if t.calls++; t.calls-1 != t.step {
		return nil
	}
	t.where += fmt.Sprintf("[call %d: %s %s]", t.step, op, path)
	switch t.fault {
	case lostReply:
		return fmt.Errorf("%w: %w", errInjected, store.ErrOutcomeUnknown)
	case stall:
		t.ExpireLocks()
		for _, other := range recoveries[1:][:1+t.step%2] {
			if err := other(t.Context(), t.dir); err != nil {
				t.Errorf("%s: the takeover failed: %v", t.where, err)
			}
		}
		if t.lost = true; op == "restore" {
			return t.fence()
		}
		return nil
	default:
		return errInjected
	}
}

// fence does what the contract asks of a store without rename when a holder that has lost its lock
// restores a file. The stores in memory cannot tell holders apart.
func (t *trial) fence() error {
	if traits, _ := t.dir.Store.Traits(t.Context(), t.dir.Path); traits.Renames {
		return nil
	}
	return store.ErrLocked
}

func (t *trial) ok(what string, err error) {
	t.Helper()
	if err != nil {
		t.Fatalf("%s: %s failed: %v", t.where, what, err)
	}
}
