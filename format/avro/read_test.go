package avro_test

import (
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/bale/bale/format"
	"github.com/bale/bale/format/avro"
	"github.com/bale/bale/internal/formattest"
	"github.com/bale/bale/work"
)

const linkedList = `{"type":"record","name":"a.Node","fields":[{"name":"next","type":["null","Node"]}]}`

func logical(base, name string) string {
	return fmt.Sprintf(`{"type":%q,"logicalType":%q}`, base, name)
}

var printed = []struct{ schema, record, want string }{
	{`"string"`, text("a\"\\\n\x1b\u009bé\xff"), `"a\"\\\n\u001b\u009bé` + "\ufffd\""},
	{`"bytes"`, text("\x00\xff"), `"AP8="`},
	{`"long"`, long(math.MinInt64), "-9223372036854775808"},
	{`"float"`, "\xcd\xcc\xcc\x3d", "0.1"},
	{`"double"`, "\x00\x00\x00\x00\x00\x00\xf0\xff", `"-Infinity"`},
	{`{"type":"enum","name":"E","symbols":["A","B"]}`, long(1), `"B"`},
	{`{"type":"array","items":"int"}`, long(-2) + text(long(1)+long(2)) + long(1) + long(3) + long(0), "[1,2,3]"},
	{`{"type":"map","values":"null"}`, long(1) + text("k") + long(0), `{"k":null}`},
	{linkedList, long(1) + long(0), `{"next":{"next":null}}`},
	{`{"type":"record","name":"1 !","fields":[{"name":"a-b","type":"boolean","default":NaN}]}`, "\x01", `{"a-b":true}`},
	{`{"type":"bytes","logicalType":"decimal","precision":4,"scale":3}`, text("\xfb"), "-0.005"},
	{`{"type":"fixed","name":"D","size":12,"logicalType":"duration"}`, "\x01\x00\x00\x00\x02\x00\x00\x00\x03\x00\x00\x00", `{"months":1,"days":2,"milliseconds":3}`},
	{logical("int", "date"), long(-1), `"1969-12-31"`},
	{logical("int", "time-millis"), long(61_500), `"00:01:01.5"`},
	{logical("int", "time-millis"), long(-1), "-1"},
	{logical("long", "timestamp-micros"), long(-1), `"1969-12-31T23:59:59.999999Z"`},
	{logical("long", "local-timestamp-nanos"), long(1e9), `"1970-01-01T00:00:01"`},
}

func TestRecordsAsJSON(t *testing.T) {
	for _, c := range printed {
		f := file(header(c.schema) + block(1, c.record))
		if got, err := formattest.Values(avro.Format{}, f, 0, f.Size, 2); err != nil || !slices.Equal(got, []string{c.want}) {
			t.Errorf("%s: got %s, %v; want %s", c.schema, got, err, c.want)
		}
	}
}

var damaged = map[string]string{
	"ends inside its header":    header(`"int"`)[:30],
	"has no schema":             header(""),
	"not JSON":                  header(`{"type":`),
	`"Missing" is not defined`:  header(`"Missing"`),
	"file ends inside it":       header(`"int"`) + long(1) + long(1<<40),
	"sync marker":               header(`"int"`) + long(1) + text(long(1)) + strings.ToUpper(marker),
	"1 bytes follow":            header(`"int"`) + block(1, long(1)+long(2)),
	"past the end of its block": header(`"string"`) + block(1, long(1<<50)),
	"out of range":              header(`"int"`) + block(1, long(1<<31)),
	"index is not in the":       header(`["null","int"]`) + block(1, long(2)),
	"neither 0 nor 1":           header(`"boolean"`) + block(1, "\x02"),
	"10,000 deep":               header(linkedList) + block(1, strings.Repeat(long(1), 6000)+long(0)),
	"wrong checksum":            header(`"int"`, "avro.codec", "snappy") + block(1, "\x01\x00\x02CRC!"),
}

func TestDamageIsFoundInLoad(t *testing.T) {
	for cause, content := range damaged {
		_, err := formattest.Merge(avro.Format{}, roomy, file(content))
		for _, err := range []error{err, avro.Format{}.Check(file(content), work.Limits{})} {
			if err == nil || !strings.Contains(err.Error(), cause) || errors.Is(err, formattest.ErrAfterLoad) {
				t.Errorf("error = %v, want %q", err, cause)
			}
		}
	}
}

func TestValuesOfNoBytesCostNoTime(t *testing.T) {
	schema := `{"type":"record","name":"R0","fields":[]}`
	for i := range 100 {
		schema = fmt.Sprintf(`{"type":"record","name":"R%d","fields":[{"name":"a","type":%s},{"name":"b","type":"R%d"}]}`, i+1, schema, i)
	}
	must(t, avro.Format{}.Check(file(header(schema)+block(math.MaxInt32, "")), work.Limits{}))
}

func TestSplitsYieldEachRecordOnce(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		content, want := header(`"string"`, "decoy", marker), []string(nil)
		for i, size := range rapid.SliceOfN(rapid.SampledFrom([]int{0, 5, 16_350, 40_000}), 0, 6).Draw(t, "sizes") {
			value := fmt.Sprintf("%0*d", size, i)
			content, want = content+block(1, text(value))+block(0, ""), append(want, `"`+value+`"`)
		}
		f := formattest.Stored([]byte(content))
		var got []string
		for offset := int64(0); offset < f.Size; {
			length := rapid.Int64Range(1, f.Size).Draw(t, "length")
			values, err := formattest.Values(avro.Format{}, f, offset, length, math.MaxInt)
			must(t, err)
			got, offset = append(got, values...), offset+length
		}
		if !slices.Equal(got, want) {
			t.Fatalf("got %d records, want %d", len(got), len(want))
		}
	})
}

func FuzzContainer(f *testing.F) {
	for _, c := range printed {
		f.Add([]byte(header(c.schema) + block(1, c.record)))
	}
	for _, content := range damaged {
		f.Add([]byte(content[:min(len(content), 300)]))
	}
	for name := range libraryCodecs {
		f.Add(writeEvents(f, name, 0, 4, 2))
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		input := format.InMemory("fuzzed", data)
		checked := avro.Format{}.Check(input, work.Limits{})
		outputs, err := formattest.Merge(avro.Format{}, roomy, input, formattest.Stored(data))
		if errors.Is(err, formattest.ErrAfterLoad) || err == nil && checked != nil {
			t.Fatalf("merge: %v; check: %v", err, checked)
		}
		if err == nil {
			must(t, avro.Format{}.Check(formattest.Stored(outputs[0].Data), work.Limits{}))
		}
		values, _ := formattest.Values(avro.Format{}, input, 0, input.Size, 3)
		for _, value := range values {
			if !json.Valid([]byte(value)) {
				t.Fatalf("%q is not JSON", value)
			}
		}
	})
}
