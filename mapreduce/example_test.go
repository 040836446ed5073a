package mapreduce_test

import (
	"context"
	"encoding/binary"
	"fmt"
	"io"
	"iter"
	"log"
	"os"
	"path/filepath"
	"strings"

	"github.com/bale/bale/format"
	"github.com/bale/bale/mapreduce"
	"github.com/bale/bale/split"
)

func ExampleJob_wordCount() {
	dir := exampleInput("to be or not\n", "to be\n")
	defer os.RemoveAll(dir)

	job := mapreduce.Job[string, int]{
		Inputs: []string{dir + "/in"}, Output: dir + "/out",
		Map: func(line split.Record, out *mapreduce.Emitter[string, int]) error {
			for word := range strings.FieldsSeq(string(line.Value)) {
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
		log.Print(err)
	}
	printFile(dir + "/out/part-00000")
	// Output:
	// be	2
	// not	1
	// or	1
	// to	2
}

// readings yields the two-byte records that start within a chunk.
type readings struct {
	file      format.File
	next, end int64
}

func openReadings(in split.Input) (format.Records, error) {
	return &readings{file: in.File, next: in.Offset + in.Offset%2, end: in.Offset + in.Length}, nil
}

func (r *readings) Next() (format.Record, error) {
	if r.next >= r.end {
		return format.Record{}, io.EOF
	}
	value, err := r.file.Slice(r.next, 2)
	r.next += 2
	return format.Record{Value: value, Offset: r.next - 2}, err
}

func (*readings) Close() error { return nil }

func ExampleJob_recordReader() {
	dir := exampleInput("\x01\x00\x00\x07\x00\x20", "\x00\x09")
	defer os.RemoveAll(dir)

	job := mapreduce.Job[uint16, string]{
		Inputs: []string{dir + "/in"}, Output: dir + "/out",
		InputFormat: openReadings, Splits: split.Options{MaxSize: 3},
		Map: func(in split.Record, out *mapreduce.Emitter[uint16, string]) error {
			out.Emit(binary.BigEndian.Uint16(in.Value), fmt.Sprint(filepath.Base(in.Path), " at ", in.Offset))
			return nil
		},
	}
	if _, err := job.Run(context.Background(), mapreduce.Runtime{}); err != nil {
		log.Print(err)
	}
	printFile(dir + "/out/part-00000")
	// Output:
	// 7	file0 at 2
	// 9	file1 at 0
	// 32	file0 at 4
	// 256	file0 at 0
}

func ExampleStreaming() {
	dir := exampleInput("pear\t2\n", "fig\t1\n")
	defer os.RemoveAll(dir)

	job := mapreduce.Streaming{Inputs: []string{dir + "/in"}, Output: dir + "/out", Mapper: "tr a-z A-Z"}
	if _, err := job.Run(context.Background(), mapreduce.Runtime{}); err != nil {
		log.Print(err)
	}
	printFile(dir + "/out/part-00000")
	// Output:
	// FIG	1
	// PEAR	2
}

// exampleInput returns a new directory with the given files in its subdirectory "in".
func exampleInput(contents ...string) string {
	dir, err := os.MkdirTemp("", "example")
	if err == nil {
		err = os.Mkdir(dir+"/in", 0o700)
	}
	for i := 0; i < len(contents) && err == nil; i++ {
		err = os.WriteFile(fmt.Sprint(dir, "/in/file", i), []byte(contents[i]), 0o600)
	}
	if err != nil {
		log.Fatal(err)
	}
	return dir
}

func printFile(name string) {
	content, err := os.ReadFile(name)
	if err != nil {
		log.Print(err)
	}
	fmt.Printf("%s", content)
}
