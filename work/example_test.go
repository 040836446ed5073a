package work_test

import (
	"fmt"

	"github.com/bale/bale/work"
)

func ExampleLimits_Share() {
	quarter := work.Limits{Jobs: 8, Memory: 1 << 30}.Share(4)
	fmt.Println(quarter.Jobs, quarter.Memory>>20)
	// Output: 8 256
}
