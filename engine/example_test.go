package engine_test

import (
	"context"
	"fmt"
	"log"

	"github.com/bale/bale/compact"
	"github.com/bale/bale/engine"
	"github.com/bale/bale/stores"
)

func ExampleYARN() {
	ctx, resolver := context.Background(), new(stores.Resolver)
	root, err := resolver.Resolve(ctx, "hdfs:///warehouse/events")
	if err != nil {
		log.Fatal(err)
	}
	yarn := &engine.YARN{Queue: "etl", Binary: "/usr/local/bin/bale", Resolver: resolver}
	result, err := compact.Run(ctx, root, compact.Options{Engine: yarn})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(result.FilesBefore, "files became", result.FilesAfter)
}
