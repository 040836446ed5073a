//go:build bench

// Command wordcount is the Go job of the benchmarks: wordcount INPUT OUTPUT.
package main

import (
	"context"
	"iter"
	"log"
	"os"
	"strings"

	"github.com/bale/bale/mapreduce"
	"github.com/bale/bale/split"
)

func main() {
	if len(os.Args) != 3 {
		log.Fatal("usage: wordcount INPUT OUTPUT")
	}
	job := mapreduce.Job[string, int]{
		Inputs: os.Args[1:2], Output: os.Args[2],
		Map: func(line split.Record, out *mapreduce.Emitter[string, int]) error {
			for word := range strings.FieldsFuncSeq(string(line.Value), func(r rune) bool { return r == ' ' || r == '\t' }) {
				out.Emit(word, 1)
			}
			return nil
		},
		Combine: func(a, b int) int { return a + b },
		Reduce: func(word string, counts iter.Seq[int], out *mapreduce.Writer) error {
			total := 0
			for n := range counts {
				total += n
			}
			out.Write(word, total)
			return nil
		},
	}
	if _, err := job.Run(context.Background(), mapreduce.Runtime{}); err != nil {
		log.Fatal(err)
	}
}
