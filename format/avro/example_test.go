package avro_test

import (
	"fmt"

	"github.com/bale/bale/format"
	"github.com/bale/bale/format/avro"
	"github.com/bale/bale/work"
)

func ExampleFormat_Records() {
	const (
		sync   = "0123456789abcdef"
		header = "Obj\x01\x02\x16avro.schema\x10\"string\"\x00" + sync
		block  = "\x04\x10\x06one\x06two" + sync
	)
	f := format.InMemory("words.avro", []byte(header+block))
	records, err := avro.Format{}.Records(f, 0, f.Size, work.Limits{})
	if err != nil {
		panic(err)
	}
	defer records.Close()
	for record, err := records.Next(); err == nil; record, err = records.Next() {
		fmt.Printf("%s\n", record.Value)
	}
	// Output:
	// "one"
	// "two"
}
