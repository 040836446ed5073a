package cluster_test

import (
	"fmt"
	"log"

	"github.com/bale/bale/interop/cluster"
)

func Example() {
	c, err := cluster.Start(cluster.Options{})
	if err != nil {
		log.Fatal(err)
	}
	defer c.Close()
	fmt.Println(c.Shell("-ls", c.URL+"/user"))
}
