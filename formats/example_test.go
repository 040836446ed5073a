package formats_test

import (
	"fmt"

	"github.com/bale/bale/format"
	"github.com/bale/bale/formats"
)

func ExampleDetect() {
	detected, err := formats.Detect(format.InMemory("misnamed.parquet", []byte("id,item\n1,tea\n")))
	fmt.Println(detected.Name(), err)
	// Output: text <nil>
}
