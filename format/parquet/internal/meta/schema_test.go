package meta

import (
	"testing"

	"github.com/bale/bale/format/parquet/internal/thrift"
)

func TestARememberedSchemaDoesNotLendItsOrdersOrKeepTheFile(t *testing.T) {
	elements := func() []byte {
		var w thrift.Writer
		w.Structs(thrift.Element, 2, func(i int) {
			if i == 1 {
				w.I32(1, int(Double))
			}
			w.Bytes(4, []byte("x"))
			w.I32(5, 1-i)
		})
		return w.Data
	}
	var total thrift.Writer
	total.List(thrift.Element, thrift.Struct, 1, func(int) { total.Union(thrift.Element, TotalOrder) })
	for _, want := range []int{TypeOrder, TypeOrder, TotalOrder, TotalOrder, TypeOrder} {
		raw, orders := elements(), map[int][]byte{TotalOrder: total.Data}[want]
		s, err := schemaOf(raw, orders)
		clear(raw)
		if err != nil || s.Columns[0].Order != want || string(s.Raw) != string(elements()) {
			t.Fatalf("want order %d, got %+v, error %v", want, s, err)
		}
	}
}
