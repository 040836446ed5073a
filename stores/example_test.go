package stores_test

import (
	"context"
	"fmt"
	"path"

	"github.com/bale/bale/stores"
)

func ExampleResolver_Glob() {
	var resolver stores.Resolver
	defer resolver.Close()
	matches, err := resolver.Glob(context.Background(), "../sample/orders/day=*")
	for _, at := range matches {
		fmt.Println(path.Base(at.Path))
	}
	fmt.Println(err)
	// Output:
	// day=2026-03-01
	// day=2026-03-02
	// <nil>
}
