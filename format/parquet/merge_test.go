package parquet

import (
	"bytes"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	oracle "github.com/parquet-go/parquet-go"

	"github.com/bale/bale/codec"
	"github.com/bale/bale/format"
	"github.com/bale/bale/format/parquet/internal/page"
)

type event struct {
	ID      int64  `parquet:"id,dict"`
	Country string `parquet:"country,dict"`
	Noise   int64  `parquet:"noise,plain"`
}

var snappy = oracle.Compression(&oracle.Snappy)

// events returns files of the given numbers of rows, and all the rows.
func events(options []oracle.WriterOption, counts ...int) (files [][]byte, all []event) {
	r := rand.New(rand.NewPCG(1, 1))
	for _, count := range counts {
		for range count {
			all = append(all, event{int64(len(all)), fmt.Sprint("country ", r.IntN(40)), r.Int64()})
		}
		files = append(files, write(all[len(all)-count:], append([]oracle.WriterOption{snappy}, options...)...))
	}
	return files, all
}

func groupRows(data []byte) (rows []int64) {
	for _, g := range open(data).RowGroups() {
		rows = append(rows, g.NumRows())
	}
	return rows
}

func TestOneRowFilesBecomeOneRowGroupOfOnePage(t *testing.T) {
	files, want := events(nil, slices.Repeat([]int{1}, 1000)...)
	out := new(run).one(t, files...)
	if !slices.Equal(read[event](out), want) || !slices.Equal(groupRows(out), []int64{1000}) {
		t.Fatalf("wrong rows, in groups of %v", groupRows(out))
	}
	var encodings []string
	for _, c := range open(out).Metadata().RowGroups[0].Columns {
		data := c.MetaData.EncodingStats[len(c.MetaData.EncodingStats)-1]
		if encodings = append(encodings, data.Encoding.String()); data.Count != 1 {
			t.Errorf("%v has %d pages", c.MetaData.PathInSchema, data.Count)
		}
	}
	if want := []string{"PLAIN", "PLAIN_DICTIONARY", "PLAIN"}; !slices.Equal(encodings, want) {
		t.Errorf("encodings = %v, want a dictionary only where values repeat", encodings)
	}
}

func TestOutputsApproachTheTargetSize(t *testing.T) {
	files, want := events(nil, slices.Repeat([]int{100}, 400)...)
	for _, c := range []*codec.Codec{nil, &codec.None, &codec.Zstd} {
		r := run{TargetSize: 100_000, Codec: c}
		outputs := must(r.merge(files...))
		for _, out := range outputs[:len(outputs)-1] {
			if len(out) > 100_000 || len(out) < 90_000 || len(groupRows(out)) != 1 {
				t.Errorf("codec %v: an output of %d bytes in groups of %v", c, len(out), groupRows(out))
			}
		}
		if len(outputs) < 4 || !slices.Equal(read[event](outputs...), want) {
			t.Errorf("codec %v: wrong rows in %d outputs", c, len(outputs))
		}
	}
}

// small is a memory limit under which 10,000 events are a large row group.
var small = format.Options{Memory: 800_000}

func TestLargeRowGroupsAreCopiedInOrder(t *testing.T) {
	sorted := oracle.SortingWriterConfig(oracle.SortingColumns(oracle.Ascending("id")))
	files, want := events([]oracle.WriterOption{sorted}, 10, 20, 10_000, 30)
	r := run{Options: small}
	out := r.one(t, files...)
	if !slices.Equal(read[event](out), want) || !slices.Equal(groupRows(out), []int64{30, 10_000, 30}) {
		t.Fatalf("wrong rows, in groups of %v", groupRows(out))
	}
	for i, g := range open(out).RowGroups() {
		if declared := len(g.SortingColumns()) > 0; declared != (i > 0) {
			t.Errorf("group %d declares a sort order: %v", i, declared)
		}
	}
	if len(r.notes) != 1 || !strings.Contains(r.notes[0], "sort order") {
		t.Errorf("notes = %q", r.notes)
	}
}

func TestAmpleRowGroupsAreCopiedUnlessASmallOneNeedsCompany(t *testing.T) {
	type row struct{ Noise [48]byte }
	file := func(rows int) []byte { return write(make([]row, rows)) }
	big, little := file(ampleRows), file(10)
	out := new(run).one(t, big, big, little, big, big)
	if want := []int64{ampleRows, ampleRows, ampleRows + 10, ampleRows}; !slices.Equal(groupRows(out), want) {
		t.Errorf("groups = %v, want %v", groupRows(out), want)
	}
}

func TestMemoryLimitBoundsRowGroups(t *testing.T) {
	files, want := events(nil, slices.Repeat([]int{500}, 100)...)
	out := (&run{Options: small}).one(t, files...)
	for _, g := range footerOf(out).Groups {
		if size, _ := g.Sizes(); size > small.Memory/4 {
			t.Errorf("a row group of %d bytes", size)
		}
	}
	if !slices.Equal(read[event](out), want) || len(groupRows(out)) > 10 {
		t.Errorf("wrong rows, in groups of %v", groupRows(out))
	}
}

func TestLongRepeatedValuesStayInADictionary(t *testing.T) {
	type row struct {
		Text string `parquet:"text,dict"`
	}
	var files [][]byte
	for i := range 4 {
		files = append(files, write(slices.Repeat([]row{{strings.Repeat(fmt.Sprint(i), 1<<19)}}, 20)))
	}
	if out := new(run).one(t, files...); len(out) > 4*len(files[0]) || len(groupRows(out)) != 1 {
		t.Errorf("4 files of %d bytes became %d", len(files[0]), len(out))
	}
}

func TestARowGroupWithoutADictionaryEndsBeforeValuesThatNeedOne(t *testing.T) {
	type row struct {
		Text string `parquet:"text,dict"`
	}
	distinct := make([]row, 20_000)
	for i := range distinct {
		distinct[i].Text = fmt.Sprint(i)
	}
	var r run
	r.Memory = 16 << 20
	out := r.one(t, write(distinct), write(slices.Repeat([]row{{strings.Repeat("x", 1000)}}, 5000)))
	if len(out) > 1<<20 || !slices.Equal(groupRows(out), []int64{20_000, 5000}) {
		t.Errorf("%d bytes in groups of %v", len(out), groupRows(out))
	}
}

func TestEveryCodecCanBeWrittenOrIsRefused(t *testing.T) {
	files, _ := events(nil, 100, 10_000, 100)
	names := map[codec.Codec]string{
		codec.None: "uncompressed", codec.Snappy: "snappy", codec.Gzip: "gz", codec.Zstd: "zstd", codec.LZ4: "lz4raw", codec.LZO: "lzo",
	}
	for _, c := range codec.All() {
		r := run{Options: small}
		r.Codec = &c
		kind, err := Format{}.Probe(inMemory(files[0]), r.Options)
		if refusal, ok := errors.AsType[*format.Refusal](err); names[c] == "" {
			if !ok || !refusal.NeedsDecision {
				t.Errorf("%v: error = %v, want a refusal", c, err)
			}
			continue
		}
		if kind.Codec != names[c] || kind.Recode != (c != codec.Snappy) {
			t.Errorf("%v: kind = %+v, %v", c, kind, err)
		}
		out := r.one(t, files...)
		if again := must(Format{}.Probe(inMemory(out), r.Options)); again.Recode || again.Key != kind.Key || cat(out) != cat(files...) {
			t.Errorf("%v: the output has other rows or another kind", c)
		}
	}
}

func TestVerificationCatchesInjectedFaults(t *testing.T) {
	tiny, _ := events(nil, 1000, 1000)
	copiedPages, _ := events(nil, 8000, 8000)
	large, _ := events([]oracle.WriterOption{oracle.BloomFilters(oracle.SplitBlockFilter(10, "id"))}, 10_000)
	for name, fault := range map[string]struct {
		run
		files [][]byte
	}{
		"compressed bytes that hold other values": {run{tamper: func(p *part, _ []byte) {
			values := p.groups[0].pieces[0][0].Values
			other := bytes.Clone(values.Data)
			other[100]++
			values.Snappy = must(codec.Snappy.EncodeBlock(nil, other))
		}}, tiny},
		"a lost page": {run{tamper: func(p *part, _ []byte) { p.groups[0].pieces[1] = nil }}, copiedPages},
		"a page that changes before it is copied": {run{Options: small, tamper: func(p *part, data []byte) {
			data[p.groups[0].copied[2].pages[0].Offset+50]++
		}}, large},
		"a bloom filter that changes before it is copied": {run{Options: small, tamper: func(p *part, data []byte) {
			data[p.footer.Groups[0].Chunks[0].Bloom.Offset+50]++
		}}, large},
	} {
		if _, err := fault.merge(fault.files...); err == nil || !strings.Contains(err.Error(), "verification failed") {
			t.Errorf("%s: error = %v", name, err)
		}
	}
}

func TestCheckOfTheOutputCatchesAWrongFooter(t *testing.T) {
	files, _ := events(nil, 10, 11)
	var out bytes.Buffer
	kind := must(Format{}.Probe(inMemory(files[0]), format.Options{}))
	m := must(Format{}.NewMerger(&out, kind, format.Options{}))
	must(0, m.Add(must(Format{}.Load(inMemory(files[0]), kind, format.Options{}))))
	check := must(m.Close()).Check
	for _, wrong := range [][]byte{new(run).one(t, files[1]), out.Bytes()[:out.Len()-1], bytes.ReplaceAll(out.Bytes(), []byte("noise"), []byte("voice"))} {
		if check(inMemory(wrong)) == nil {
			t.Error("a wrong output passed")
		}
	}
}

func TestOutputIsTheSameWhateverTheJobs(t *testing.T) {
	files, _ := events(nil, slices.Repeat([]int{1500}, 30)...)
	var a, b run
	a.Jobs, b.Jobs = 1, 8
	if !bytes.Equal(a.one(t, files...), b.one(t, files...)) {
		t.Error("the outputs differ")
	}
}

func TestAFileDoesNotEndWithARunt(t *testing.T) {
	files, want := events(nil, slices.Repeat([]int{100}, 600)...)
	for target := int64(190_000); target <= 230_000; target += 4000 {
		r := run{Options: small}
		r.TargetSize = target
		outputs := must(r.merge(files...))
		for _, out := range outputs[:len(outputs)-1] {
			if rows := groupRows(out); rows[len(rows)-1] < rows[0]/10 {
				t.Errorf("target %d: groups of %v", target, rows)
			}
		}
		if len(outputs) < 2 || !slices.Equal(read[event](outputs...), want) {
			t.Errorf("target %d: wrong rows in %d outputs", target, len(outputs))
		}
	}
}

// A page's memory is reused once it is written, when the chunk's other pages may still be waiting.
func TestPagesThatShareADictionaryDoNotGiveItsMemoryAway(t *testing.T) {
	files, _ := events([]oracle.WriterOption{oracle.PageBufferSize(512)}, 10, 2000)
	for i, data := range files {
		var pages, loans int
		source := newInput(inMemory(data), footerOf(data), 0, format.Options{}).Source
		must(0, page.Each(source, false, func(item *page.Item) error {
			if item.Page.Count > 0 {
				pages++
			}
			if item.Loan != nil {
				loans++
			}
			return nil
		}))
		if alone := i == 0; (pages == 1) != alone || loans != 1-i {
			t.Errorf("%d pages have %d loans", pages, loans)
		}
	}
}

func TestAColumnGetsADictionaryOnceItsValuesRepeat(t *testing.T) {
	type row struct {
		Value int64 `parquet:"value,plain"`
	}
	r := rand.New(rand.NewPCG(1, 1))
	var files [][]byte
	for i := range 200 {
		rows := make([]row, 1000)
		for j := range rows {
			if rows[j].Value = r.Int64(); i >= 60 {
				rows[j].Value %= 10
			}
		}
		files = append(files, write(rows))
	}
	groups := footerOf((&run{Options: small}).one(t, files...)).Groups
	if first, last := groups[0].Chunks[0], groups[len(groups)-1].Chunks[0]; first.DictionaryOffset != 0 || last.DictionaryOffset == 0 {
		t.Errorf("the first group's dictionary is at %d, the last's at %d", first.DictionaryOffset, last.DictionaryOffset)
	}
}
