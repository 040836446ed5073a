package main

import (
	"context"
	"errors"
	"os"
	"strings"
	"testing"
)

// A command that was stopped before it did anything does not claim that there was nothing to do.
func TestAnInterruptedCommandDrawsNoConclusion(t *testing.T) {
	dir := t.TempDir()
	t.Setenv("XDG_STATE_HOME", t.TempDir())
	if err := os.CopyFS(dir, os.DirFS("../../sample")); err != nil {
		t.Fatal(err)
	}
	ctx, interrupt := context.WithCancel(t.Context())
	interrupt()
	for _, command := range []string{"compact", "undo", "vacuum"} {
		var out strings.Builder
		a := &app{stdout: &out, stderr: &out}
		root := newRootCommand(a)
		root.SetArgs([]string{command, dir})
		err := root.ExecuteContext(ctx)
		if a.stopProgress(); !errors.Is(err, context.Canceled) || out.Len() > 0 {
			t.Errorf("%s printed %q and returned %v", command, out.String(), err)
		}
	}
}
