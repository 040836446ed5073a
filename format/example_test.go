package format_test

import (
	"fmt"

	"github.com/bale/bale/format"
	"github.com/bale/bale/format/text"
)

func ExampleMergeable() {
	var csv format.Mergeable = text.Format{}
	a, errA := csv.Probe(format.InMemory("a.csv", []byte("id,item\n1,tea\n")), format.Options{})
	b, errB := csv.Probe(format.InMemory("b.csv", []byte("id,item\n2,hay\n")), format.Options{})
	fmt.Println(a.Label, a.Key == b.Key, errA, errB)
	// Output: delimited text with a header true <nil> <nil>
}
