package local_test

import (
	"context"
	"fmt"
	"log"

	"github.com/bale/bale/store"
	"github.com/bale/bale/store/local"
)

func ExampleLocate() {
	dir, err := local.Locate("logs")
	if err != nil {
		log.Fatal(err)
	}
	files, err := store.ReadDir(context.Background(), dir.Store, dir.Path)
	if err != nil {
		log.Fatal(err)
	}
	for _, f := range files {
		fmt.Println(f.Name(), f.Size)
	}
}
