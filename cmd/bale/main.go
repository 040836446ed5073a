// Command bale cures Hadoop's small-files and compression problems on local disk, HDFS and S3.
package main

import (
	"context"
	"os"
	"os/signal"
	"syscall"
)

var stopSignals = []os.Signal{os.Interrupt, syscall.SIGTERM}

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), stopSignals...)
	context.AfterFunc(ctx, stop) // the first signal stops tidily, a second at once
	os.Exit(execute(ctx, os.Args[1:]))
}
