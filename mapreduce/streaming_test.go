package mapreduce_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/bale/bale/codec"
	"github.com/bale/bale/mapreduce"
	"github.com/bale/bale/store/storetest"
)

func stream(t *testing.T, at site, memory int64, job mapreduce.Streaming) *mapreduce.Result {
	t.Helper()
	result, err := job.Run(t.Context(), mapreduce.Runtime{Resolver: at, Memory: memory})
	if err != nil {
		t.Fatal(err)
	}
	return result
}

func TestEveryCodecInOutputAndSpillsReadsBack(t *testing.T) {
	at, files := localSite(t), randomWords(1, 3, 400)
	at.put(t, files)
	want := inputLines(files)
	slices.SortStableFunc(want, func(a, b string) int { return strings.Compare(strings.Fields(a)[0], strings.Fields(b)[0]) })
	for _, c := range codec.All()[1:] {
		for _, kind := range []string{"text", "RECORD", "BLOCK"} {
			job := mapreduce.Streaming{Inputs: []string{"in"}, Output: c.Name() + kind, Properties: map[string]string{
				"mapred.output.compress": "true", "mapred.output.compression.codec": c.Class(),
				"mapreduce.map.output.compress": "TRUE", "mapreduce.map.output.compress.codec": c.Class(),
			}}
			part, memory := "part-00000"+c.Suffix(), int64(32<<10)
			if kind != "text" {
				job.OutputFormat, part, memory = "org.apache.hadoop.mapred.SequenceFileOutputFormat", "part-00000", 0
				job.Set("mapred.output.compression.type", kind)
			}
			if _, err := job.Config(); err != nil && kind != "text" && c == codec.Lzop {
				continue // Hadoop cannot read that
			}
			if result := stream(t, at, memory, job); kind == "text" && result.SpilledBytes == 0 {
				t.Errorf("%s: nothing spilled", job.Output)
			}
			written := storetest.Files(t, at.Join(job.Output))
			if _, indexed := written[part+".index"]; written[part] == "" || indexed != (c == codec.Lzop && kind == "text") {
				t.Errorf("%s: %d files, index %v", job.Output, len(written), indexed)
			}
			stream(t, at, 0, mapreduce.Streaming{Inputs: []string{job.Output}, Output: job.Output + "-read", Reducer: "NONE"})
			if got := inputLines(storetest.Files(t, at.Join(job.Output+"-read"))); !slices.Equal(got, want) {
				t.Errorf("%s: the %d lines read back differ", job.Output, len(got))
			}
		}
	}
}

func TestCombinerMayRunOftenAndPrintInAnyOrder(t *testing.T) {
	at, files, sums := localSite(t), randomWords(2, 4, 500), map[string]int{}
	at.put(t, files)
	for _, line := range inputLines(files) {
		n, _ := strconv.Atoi(strings.Fields(line)[1])
		sums[strings.Fields(line)[0]] += n
	}
	var want []string
	for key, sum := range sums {
		want = append(want, fmt.Sprintf("%s\t%d\n", key, sum))
	}
	slices.Sort(want)
	result := stream(t, at, 256<<10, mapreduce.Streaming{
		Inputs: []string{"in"}, Output: "out", Mapper: "sed s/^/LongValueSum:/", Reducer: "aggregate",
		Combiner: `awk '{s[$1]+=$2} END {for (k in s) print k "\t" s[k]; print "reporter:counter:c,runs,1" > "/dev/stderr"}'`,
	})
	if got := inputLines(storetest.Files(t, at.Join("out"))); !slices.Equal(got, want) {
		t.Errorf("%d sums differ from the %d wanted", len(got), len(want))
	}
	if result.Counters["c"]["runs"] < 2 || result.SortedRecords >= result.InputRecords {
		t.Errorf("got %+v", result)
	}
}

func TestCancellingStopsTheProgramsAndTheirChildren(t *testing.T) {
	at := localSite(t)
	at.put(t, map[string]string{"in/a": "x\n"})
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	job, start := mapreduce.Streaming{Inputs: []string{"in"}, Output: "out", Mapper: "sh -c 'sleep 60 & echo started >&2; wait'"}, time.Now()
	_, err := job.Run(ctx, mapreduce.Runtime{Resolver: at, Log: func(string, string) { cancel() }})
	if !errors.Is(err, context.Canceled) || time.Since(start) > 30*time.Second || len(storetest.Files(t, at.Location)) != 1 {
		t.Errorf("got %v after %v", err, time.Since(start))
	}
}

func TestJobAndSplitsCanBeHandedToAnotherProcess(t *testing.T) {
	at, files := localSite(t), randomWords(3, 5, 50)
	at.put(t, files)
	job, others, err := mapreduce.ParseStreaming([]string{"-Dmapred.max.split.size=300", "--jobs", "2", "-input", "in/00{0,1},in/002", "in/00[3-9]", "--output", "out"})
	if err != nil || !slices.Equal(others, []string{"--jobs", "2"}) {
		t.Fatal(others, err)
	}
	config, err := job.Config()
	if err != nil {
		t.Fatal(err)
	}
	splits, err := config.Plan(t.Context(), mapreduce.Runtime{Resolver: at})
	if err != nil || len(splits) < 3 {
		t.Fatal(splits, err)
	}
	var got strings.Builder
	for _, s := range throughJSON(t, splits) {
		if err := throughJSON(t, job).WriteSplit(t.Context(), &got, s, mapreduce.Runtime{Resolver: at}); err != nil {
			t.Fatal(err)
		}
	}
	if got.String() != strings.Join(inputLines(files), "") || !reflect.DeepEqual(throughJSON(t, job), job) {
		t.Errorf("got %q", got.String())
	}
}

func throughJSON[T any](t *testing.T, v T) (copied T) {
	t.Helper()
	data, err := json.Marshal(v)
	if err = errors.Join(err, json.Unmarshal(data, &copied)); err != nil {
		t.Fatal(err)
	}
	return copied
}

func TestWhatIsNotSupportedIsNamed(t *testing.T) {
	for _, option := range []string{
		"-libjars x.jar", "-archives x.tgz", "-inputreader StreamXmlRecord", "-io typedbytes", "-numReduceTasks many",
		"-inputformat NLineInputFormat", "-outputformat MultipleTextOutputFormat", "-partitioner TotalOrderPartitioner",
		"-mapper org.apache.hadoop.mapred.lib.RegexMapper", "-cmdenv NOVALUE", "-output again",
		"-D stream.map.output=rawbytes", "-D stream.unheard.of=1", "-D bale.misspelt=1",
		"-D mapreduce.job.output.group.comparator.class=x", "-D mapreduce.job.output.key.comparator.class=x",
		"-D stream.num.map.output.key.fields=0", "-D stream.map.output.field.separator=",
		"-D mapreduce.output.fileoutputformat.compress=yes", "-D mapreduce.partition.keypartitioner.options=-kx -partitioner KeyFieldBasedPartitioner",
	} {
		words := strings.Fields(option)
		job, _, err := mapreduce.ParseStreaming(append([]string{"-input", "in", "-output", "out"}, words...))
		if err == nil {
			_, err = job.Config()
		}
		if err == nil || !strings.Contains(err.Error(), words[1]) && !strings.Contains(err.Error(), words[0]+" ") {
			t.Errorf("%s: got %v", option, err)
		}
	}
}

func FuzzParseStreaming(f *testing.F) {
	f.Add("-input|a,{b,c}|-output|o|-mapper|sh -c 'x \"y'|-D|mapred.text.key.partitioner.options=-k 1.2nr,3|-partitioner|KeyFieldBasedPartitioner")
	f.Fuzz(func(t *testing.T, line string) {
		job, _, err := mapreduce.ParseStreaming(strings.Split(line, "|"))
		if err != nil {
			return
		}
		if c, err := job.Config(); err == nil && (c.Output == "" || len(c.Inputs) == 0 || c.Reducers < 0) {
			t.Errorf("accepted %+v", c)
		}
	})
}
