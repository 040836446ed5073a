package report

import (
	"fmt"
	"io"

	"github.com/bale/bale/work"
)

// Skips lists what was left, grouped by reason, failures first. Unless all is set, it names every
// failure but only a few examples of what was left by rule.
func Skips(w io.Writer, skips []work.Skip, all bool) {
	const examples = 3
	for _, failed := range []bool{true, false} {
		var reasons []string
		paths := map[string][]string{}
		for _, s := range skips {
			if s.Failed == failed {
				if paths[s.Reason] == nil {
					reasons = append(reasons, s.Reason)
				}
				paths[s.Reason] = append(paths[s.Reason], s.Path)
			}
		}
		verb := "Left"
		if failed {
			verb = "Failed"
		}
		for _, reason := range reasons {
			shown := paths[reason]
			if len(shown) == 1 {
				fmt.Fprintf(w, "%s %s: %s\n", verb, Safe(shown[0]), Safe(Advised(reason)))
				continue
			}
			fmt.Fprintf(w, "%s %s: %s\n", verb, Count(len(shown), "path"), Safe(Advised(reason)))
			if !all && !failed {
				shown = shown[:min(len(shown), examples)]
			}
			for _, path := range shown {
				fmt.Fprintf(w, "  %s\n", Safe(path))
			}
			if more := len(paths[reason]) - len(shown); more > 0 {
				fmt.Fprintf(w, "  and %s more\n", Number(more))
			}
		}
	}
}
