package inspect_test

import (
	"context"
	"fmt"
	"log"
	"os"

	"github.com/bale/bale/inspect"
	"github.com/bale/bale/stores"
)

func ExampleCat() {
	ctx := context.Background()
	var resolver stores.Resolver
	defer resolver.Close()
	paths, err := resolver.Glob(ctx, "../sample/logs/server.log")
	if err != nil {
		log.Panic(err)
	}
	skipped, err := inspect.Cat(ctx, os.Stdout, paths, inspect.Options{})
	fmt.Println(skipped, err)
	// Output:
	// 2026-03-01 06:00:00 INFO served 12 requests
	// [] <nil>
}

func ExampleVerify() {
	ctx := context.Background()
	var resolver stores.Resolver
	defer resolver.Close()
	paths, err := resolver.Glob(ctx, "../sample/orders")
	if err != nil {
		log.Panic(err)
	}
	result, err := inspect.Verify(ctx, paths, inspect.Options{})
	if err != nil {
		log.Panic(err)
	}
	fmt.Println(result.Files, "sound,", len(result.Skipped), "not")
	// Output: 12 sound, 0 not
}
