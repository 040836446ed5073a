package storetest_test

import (
	"context"
	"errors"
	"fmt"

	"github.com/bale/bale/store"
	"github.com/bale/bale/store/storetest"
)

func ExampleFaulty() {
	full := &storetest.Faulty{Store: storetest.NewBucket(true), Before: func(op, _ string) error {
		if op == "write" {
			return errors.New("no space left")
		}
		return nil
	}}
	fmt.Println(store.WriteFile(context.Background(), full, "/events/a.log", []byte("record\n"), store.Attrs{}))
	// Output: no space left
}
