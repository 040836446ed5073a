package report_test

import (
	"testing"

	"github.com/bale/bale/internal/report"
)

func TestAdvised(t *testing.T) {
	for message, want := range map[string]string{
		"mkdir /d$1/.bale-draft-abc: permission denied": "cannot write in /d$1: permission denied; run as a user who may, or write elsewhere",
		"mkdir /d/.bale: read-only file system":         "cannot write in /d: read-only file system; run as a user who may, or compact a copy with --output",
		"cannot open it: permission denied":             "cannot open it: permission denied; run as a user who may",
		"permission denied; give --attic":               "permission denied; give --attic",
	} {
		if got := report.Advised(message); got != want {
			t.Errorf("%q became %q, want %q", message, got, want)
		}
	}
}
