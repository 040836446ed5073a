package plan_test

import (
	"bytes"
	"cmp"
	"fmt"
	"slices"
	"testing"

	"pgregory.net/rapid"

	"github.com/bale/bale/plan"
)

func TestCompareIsATotalOrder(t *testing.T) {
	name := rapid.StringMatching(`[a0-2.-]{0,5}`)
	rapid.Check(t, func(t *rapid.T) {
		names := rapid.SliceOfN(name, 8, 8).Draw(t, "names")
		slices.SortFunc(names, plan.Compare)
		for i, a := range names {
			for _, b := range names[i:] {
				if plan.Compare(a, b) > 0 || plan.Compare(b, a) < 0 || (plan.Compare(a, b) == 0) != (a == b) {
					t.Fatalf("%q and %q are out of order in %q", a, b, names)
				}
			}
		}
	})
}

func ExampleCompare() {
	names := []string{"part-10", "part-9", "part-009b"}
	slices.SortFunc(names, plan.Compare)
	fmt.Println(names)
	// Output: [part-9 part-009b part-10]
}

func ExampleFamily() {
	fmt.Println(plan.Family("server.log.2016-12-19-16.gz"))
	fmt.Println(plan.Family("part-00007-3f2b8c1e-9d4a-4c6b-8e2f-1a2b3c4d5e6f.TXT"))
	// Output:
	// server.log.0-0-0-0
	// part-0-0.txt
}

func TestSortKeysAreInTheOrderOfCompare(t *testing.T) {
	name := rapid.StringMatching(`[-a.019é]{1,6}`)
	rapid.Check(t, func(t *rapid.T) {
		a, b := name.Draw(t, "a"), name.Draw(t, "b")
		if got, want := bytes.Compare(plan.AppendSortKey(nil, a), plan.AppendSortKey(nil, b)), cmp.Compare(plan.Compare(a, b), 0); got != want {
			t.Fatalf("the keys compare as %d, the names as %d", got, want)
		}
	})
}
