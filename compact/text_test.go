package compact_test

import (
	"regexp"
	"strings"
	"testing"

	"github.com/bale/bale/codec"
	"github.com/bale/bale/compact"
	"github.com/bale/bale/plan"
	"github.com/bale/bale/store"
	"github.com/bale/bale/work"
)

// A mergeCase is a directory before and after compaction.
type mergeCase struct {
	name    string
	options compact.Options
	before  files
	after   files  // nil if nothing is to change
	left    string // words of a reason for leaving something by rule
	failed  string // words of a failure; there must be none otherwise
}

func (c mergeCase) run(t *testing.T) {
	t.Helper()
	dir, _ := onDisk(t, c.before)
	result := run(t, dir, c.options)
	if c.after == nil {
		c.after = c.before
	}
	holds(t, dir, c.after)
	if c.left != "" {
		skipped(t, result.Account, c.left, false)
	}
	if c.failed != "" {
		skipped(t, result.Account, c.failed, true)
	} else if work.AnyFailed(result.Skipped) {
		t.Fatalf("failures: %+v", result.Skipped)
	}
	if again := run(t, dir, c.options); again.FilesMerged != 0 {
		t.Fatalf("a second run merged %+v", again.Merges)
	}
	undo(t, dir)
	holds(t, dir, c.before)
}

func runCases(t *testing.T, cases []mergeCase) {
	t.Helper()
	for _, c := range cases {
		t.Run(c.name, c.run)
	}
}

const bom = "\xef\xbb\xbf"

func TestLines(t *testing.T) {
	runCases(t, []mergeCase{
		{name: "numbers sort by value, and a missing line end is added",
			before: files{"e-10.log": "c\n", "e-2.log": "b", "e-1.log": "a\n", "e-3.log": ""},
			after:  files{"e-1*.log": "a\nb\nc\n"}},
		{name: "CRLF and Latin-1 are kept",
			before: files{"e1.TXT": "caf\xe9\r\nx", "e2.txt": "y\r\n"},
			after:  files{"e1*.TXT": "caf\xe9\r\nx\r\ny\r\n"}},
		{name: "a lone CR does not swallow the next file's blank line",
			before: files{"e1.txt": "a\r", "e2.txt": "\nb\n"},
			after:  files{"e1*.txt": "a\r\n\nb\n"}},
		{name: "no byte order mark lands in the middle",
			before: files{"e1.txt": bom + "a\n", "e2.txt": bom + "b\n", "e3.txt": bom},
			after:  files{"e1*.txt": bom + "a\nb\n"}},
		{name: "rotations merge apart from each other and from the live log",
			before: files{"s.log": "live\n", "s.log.2016-12-19-16": "1\n", "s.log.2016-12-19-17": "2\n", "c.log.2016-12-19-16": "3\n"},
			after:  files{"s.log": "live\n", "s.log.2016-12-19-16*": "1\n2\n", "c.log.2016-12-19-16": "3\n"},
			left:   "--group-by"},
		{name: "logs in JSON still merge by name",
			before: files{"api.log": `{"a":1}` + "\n", "db.log": `{"a":2}` + "\n"}},
		{name: "UUIDs do not tell names apart",
			before: files{"part-0-0a1b2c3d-0000-4000-8000-00000000aaaa": "a\n", "part-1-ffe1dc3d-abcd-4000-8000-0000dead0000": "b\n"},
			after:  files{"part-0-0a1b2c3d-0000-4000-8000-00000000aaaa*": "a\nb\n"}},
		{name: "numbered rotations are left",
			before: files{"app.log.1": "a\n", "app.log.2": "b\n"}, left: "logrotate"},
		{name: "a pattern overrides names", options: compact.Options{GroupBy: regexp.MustCompile(`^(app|web)`)},
			before: files{"app.log.1": "a\n", "app.log.2": "b\n", "web-x.events": "c\n", "web-y.events": "d\n", "db1.log": "e\n", "db2.log": "f\n"},
			after:  files{"app.log.1*": "a\nb\n", "web-x*.events": "c\nd\n", "db1.log": "e\n", "db2.log": "f\n"},
			left:   "does not match --group-by"},
		{name: "documents and source code are left",
			before: files{"a1.xml": "<a/>\n", "a2.xml": "<b/>\n", "t1.py": "x=1\n", "t2.py": "x=2\n", "d1": "<?xml?>\n", "d2": "<?xml?>\n", "k1.pem": "k\n", "k2.pem": "k\n"},
			left:   "bale pack"},
		{name: "UTF-16 is left", before: files{"e1.txt": "\xff\xfea\x00\n\x00", "e2.txt": "\xff\xfeb\x00\n\x00"}, left: "UTF-16"},
		{name: "binary under a text name spoils nothing",
			before: files{"e1.log": "a\n", "e2.log": "\x00\x01", "e3.log": strings.Repeat("x\n", 9000) + "\x00", "e4.log": "b\n"},
			after:  files{"e1*.log": "a\nb\n", "e2.log": "\x00\x01", "e3.log": strings.Repeat("x\n", 9000) + "\x00"},
			failed: "NUL byte at offset 18000"},
		{name: "a stale checksum file is reported",
			before: files{"e1.log": "a\n", "e2.log": "b\n", ".e2.log.crc": "crc\x00\x00\x00\x02\x00abcd"}, failed: "checksum file"},
	})
}

func TestCodecs(t *testing.T) {
	cut := encode(codec.Gzip, strings.Repeat("some words\n", 5000))
	cut = cut[:len(cut)-3]
	runCases(t, []mergeCase{
		{name: "each codec keeps to itself",
			before: files{"e1.log.gz": encode(codec.Gzip, "a"), "e2.log.GZ": encode(codec.Gzip, "b\n") + encode(codec.Gzip, "c\n"),
				"e3.log.zst": encode(codec.Zstd, "d\n"), "e4.log.zstd": encode(codec.Zstd, "e\n")},
			after: files{"e1*.log.gz": "a\nb\nc\n", "e3*.log.zst": "d\ne\n"}},
		{name: "content tells the codec, and the output gets its suffix",
			before: files{"e1": encode(codec.Gzip, "a\n"), "e2": encode(codec.Gzip, "b\n")},
			after:  files{"e1*.gz": "a\nb\n"}},
		{name: "a given codec unites them", options: compact.Options{Codec: &codec.Snappy},
			before: files{"e1.log.gz": encode(codec.Gzip, "a\n"), "e2.log": "b\n", "lone.log": "c\n"},
			after:  files{"e1*.log.snappy": "a\nb\n", "lone*.log.snappy": "c\n"}},
		{name: "a truncated input is left",
			before: files{"e1.gz": encode(codec.Gzip, "a\n"), "e2.gz": cut, "e3.gz": "", "e4.gz": encode(codec.Gzip, "b\n")},
			after:  files{"e1*.gz": "a\nb\n", "e2.gz": cut, "e3.gz": ""}, failed: "unexpected EOF"},
		{name: "a first index needs consent",
			before: files{"e1.lzo": encode(codec.Lzop, "a\n"), "e2.lzo": encode(codec.Lzop, "b\n")}, failed: "takes an index for data"},
		{name: "indexes leave with their files",
			before: files{"e1.lzo": encode(codec.Lzop, "a\n"), "e1.lzo.index": "old", "e2.lzo": encode(codec.Lzop, "b\n")},
			after:  files{"e1*.lzo": "a\nb\n", "e1*.lzo.index": "\x00\x00\x00\x00\x00\x00\x00\x26"}},
		{name: "LZO in place needs consent", options: compact.Options{Codec: &codec.Lzop},
			before: files{"e1.log": "a\n", "e2.log": "b\n"}, failed: "--yes"},
	})
}

func TestJSON(t *testing.T) {
	long := `{"a":"` + strings.Repeat("x", 100_000) + `"}` + "\n"
	runCases(t, []mergeCase{
		{name: "records merge whatever their names",
			before: files{"x.json": `{"a":1}`, "y.json": "{\"a\":2}\n{\"a\":3}\n", "z.json": "", "zz.json": long + long},
			after:  files{"x*.json": "{\"a\":1}\n{\"a\":2}\n{\"a\":3}\n" + long + long}},
		{name: "numbers that are not finite", before: files{"x.jsonl": `{"a":NaN}`, "y.jsonl": `{"a":-Infinity}`},
			after: files{"x*.jsonl": "{\"a\":NaN}\n{\"a\":-Infinity}\n"}},
		{name: "single records merge", before: files{"x.json": `{"a":1}`, "y.json": "{\"a\":2}\n"},
			after: files{"x*.json": "{\"a\":1}\n{\"a\":2}\n"}},
		{name: "objects run together keep to themselves",
			before: files{"p": `{"a":1}{"a":2}`, "q": `{"a":3}{"a":4}`, "r": "{\"a\":5}\n{\"a\":6}\n"},
			after:  files{"p*": "{\"a\":1}{\"a\":2}\n{\"a\":3}{\"a\":4}\n", "r": "{\"a\":5}\n{\"a\":6}\n"}},
		{name: "documents are left",
			before: files{"a1.json": "{\n \"a\": 1\n}\n", "a2.json": "{\n \"a\": 2\n}\n", "b1.json": `[{"a":1}]`, "b2.json": `[{"a":2}]`,
				"config.json": `{"debug":true}`, "package.json": `{"name":"x"}`},
			left: "JSON document"},
		{name: "a manifest is no record",
			before: files{"manifest.json": `{"files":2}`, "e1.json": `{"a":1}`, "e2.json": `{"a":2}`},
			after:  files{"manifest.json": `{"files":2}`, "e1*.json": "{\"a\":1}\n{\"a\":2}\n"}, left: "JSON document"},
		{name: "a cut last record would spoil the next",
			before: files{"x.jsonl": "{\"a\":1}\n{\"a\":", "y.jsonl": "{\"a\":2}\n"}, failed: "truncated"},
	})
}

func TestDelimited(t *testing.T) {
	header := func(n int) compact.Options { return compact.Options{HeaderLines: &n} }
	runCases(t, []mergeCase{
		{name: "one header for each output",
			before: files{"w.csv": "a,b\n1,2\n", "x.csv": "b,a\n4,3\n", "y.csv": "a,b\n5,6", "z.csv": "b,a\n8,7\n"},
			after:  files{"w*.csv": "a,b\n1,2\n5,6\n", "x*.csv": "b,a\n4,3\n8,7\n"}},
		{name: "marks, blank rows and empty files do not divide",
			before: files{"v.CSV": "", "w.csv": bom + "a,b\n1,2\n\n", "x.csv": "\n\na,b\n3,4\n", "y.csv": "a,b", "z.csv": bom + "a,b\n5,6\n"},
			after:  files{"w*.csv": bom + "a,b\n1,2\n\n3,4\n5,6\n"}},
		{name: "semicolons, decimal commas and CRLF",
			before: files{"x.csv": bom + "Tag;Preis\r\n01.02.2024;1,5", "y.csv": "Tag;Preis\r\n02.02.2024;2,5\r\n"},
			after:  files{"x*.csv": bom + "Tag;Preis\r\n01.02.2024;1,5\r\n02.02.2024;2,5\r\n"}},
		{name: "line ends are not mixed", before: files{"x.csv": "a,b\r\n1,2\r\n", "y.csv": "a,b\n3,4\n"}},
		{name: "lone CRs", before: files{"x.tsv": "a\tb\r1\t2", "y.tsv": "a\tb\r3\t4\r"}, after: files{"x*.tsv": "a\tb\r1\t2\r3\t4\r"}},
		{name: "quoted line ends, also in the header",
			before: files{"x.csv": "\"a\nA\",b\n\"p\nq\",1\n", "y.csv": "\"a\nA\",b\n\"r \"\"s\"\"\",2\n", "z.csv": "\"a\nA\",b\n\"t\\\"\",3\n"},
			after:  files{"x*.csv": "\"a\nA\",b\n\"p\nq\",1\n\"r \"\"s\"\"\",2\n\"t\\\"\",3\n"}},
		{name: "an open quote would swallow the next file",
			before: files{"x.csv": "a,b\n1,x\n2,\"cut", "y.csv": "a,b\n3,y\n"}, failed: "inside a quoted field"},
		{name: "a repeated first row is no header",
			before: files{"p1.csv": "ann,1\nbob,2\n", "p2.csv": "ann,1\ncy,3\n"},
			after:  files{"p1*.csv": "ann,1\nbob,2\nann,1\ncy,3\n"}},
		{name: "without a header, names are the evidence",
			before: files{"users.csv": "ann,1\n", "orders.csv": "tea,2\n"}, left: "--group-by"},
		{name: "null markers show nothing",
			before: files{"p1.csv": "ann,\\N\nbob,2\n", "p2.csv": "ann,\\N\ncy,3\n"}, failed: "--header"},
		{name: "but siblings may",
			before: files{"p1.csv": "ann,\\N\nbob,2\n", "p2.csv": "cy,3\ndi,4\n"},
			after:  files{"p1*.csv": "ann,\\N\nbob,2\ncy,3\ndi,4\n"}},
		{name: "a bad value in a first row is not a header",
			before: files{"p1.csv": "ann,oops\nbob,2\n", "p2.csv": "ann,oops\ncy,3\n", "p3.csv": "di,4\n", "p4.csv": "ed,5\n"},
			after:  files{"p1.csv": "ann,oops\nbob,2\n", "p2.csv": "ann,oops\ncy,3\n", "p3*.csv": "di,4\ned,5\n"}, failed: "--header"},
		{name: "a name does not recur among its values",
			before: files{"p1.csv": "pump,offline\npump,21.5\n", "p2.csv": "pump,offline\npump,21.7\n"}, failed: "--header"},
		{name: "a state is no name", before: files{"p1.csv": "pump,offline\nfan,21.5\n", "p2.csv": "pump,offline\nfan,21.7\n"}, failed: "--header"},
		{name: "but may stand among names", before: files{"p1.csv": "job,ok,failed\na,1,2\n", "p2.csv": "job,ok,failed\nb,3,4\n"},
			after: files{"p1*.csv": "job,ok,failed\na,1,2\nb,3,4\n"}},
		{name: "a header has no null marker", before: files{"p1.csv": "ann,NA,oops\nbob,1,2\n", "p2.csv": "ann,NA,oops\ncy,3,4\n"}, failed: "--header"},
		{name: "nor one name twice", before: files{"p1.csv": "ann,oops,oops\nbob,1,2\n", "p2.csv": "ann,oops,oops\ncy,3,4\n"}, failed: "--header"},
		{name: "nor a cell like those below", before: files{"p1.csv": "pump-1,oops\npump-22,5\n", "p2.csv": "pump-1,oops\npump-3,6\n"}, failed: "--header"},
		{name: "nor a date above nulls", before: files{"p1.csv": "2026-03-01,oops\n,5\n", "p2.csv": "2026-03-01,oops\n,6\n"}, failed: "--header"},
		{name: "a stray byte of another encoding keeps its place",
			before: files{"p1.csv": "a,b\né,1\n", "p2.csv": "a,b\n\xe9,2\n", "p3.csv": "a,b\né,3\n"}, after: files{"p1*.csv": "a,b\né,1\n\xe9,2\né,3\n"}},
		{name: "percentiles", before: files{"p1.csv": "land,25%,50%\nit,1.5,2.5\n", "p2.csv": "land,25%,50%\nfr,3.5,4.5\n"}, failed: "--header"},
		{name: "a pandas series", before: files{"p1.csv": ",0\n0,1\n1,2\n", "p2.csv": ",0\n0,3\n1,4\n"}, failed: "--header"},
		{name: "pivoted days", before: files{"p1.csv": "shop,1,2,3\nx,7,7,9\n", "p2.csv": "shop,4,5,6\ny,8,8,1\n"}, failed: "--header"},
		{name: "a ragged table named as lines", before: files{"s1.txt": "id|price\n1|10|\n", "s2.txt": "price|id\n20|2|\n"}, failed: "--header"},
		{name: "years in a table named as lines", before: files{"s1.txt": "land,2019,2020\nit,5,6\n", "s2.txt": "land,2021,2022\nit,7,8\n"}, failed: "--header"},
		{name: "lone CRs around a quoted LF", before: files{"x.csv": "a,b\r1,\"p\nq\"\r", "y.csv": "a,b\r2,r\r"}, after: files{"x*.csv": "a,b\r1,\"p\nq\"\r2,r\r"}},
		{name: "years above amounts", before: files{"p1.csv": "land,2019,2020\nit,5,6\n", "p2.csv": "land,2019,2020\nfr,7,8\n"}, failed: "--header"},
		{name: "numbered columns", before: files{"p1.csv": "0,1,2\n5,6,7\n", "p2.csv": "0,1,2\n7,8,9\n"}, failed: "--header"},
		{name: "a row of units", before: files{"p1.csv": "id,mass\n,kg\n1,5\n", "p2.csv": "id,mass\n,kg\n2,6\n"}, failed: "--header"},
		{name: "all text is undecided", before: files{"x.csv": "a,b\nc,d\n", "y.csv": "a,b\ne,f\n"}, failed: "--header"},
		{name: "until the user says", options: header(1),
			before: files{"x.csv": "a,b\nc,d\n", "y.csv": "a,b\ne,f\n"}, after: files{"x*.csv": "a,b\nc,d\ne,f\n"}},
		{name: "or says that there is none", options: header(0),
			before: files{"x.csv": "a,b\n1,2\n", "y.csv": "a,b\n3,4\n"}, after: files{"x*.csv": "a,b\n1,2\na,b\n3,4\n"}},
		{name: "a title", before: files{"x.csv": "Sales,\n\na,b\n1,2\n", "y.csv": "Sales\n\na,b\n3,4\n"}, failed: "title stands above its header; --header 3"},
		{name: "a title that the user counts", options: header(3),
			before: files{"x.csv": "Sales\n\na,b\n1,2\n", "y.csv": "Sales\n\na,b\n3,4\n"}, after: files{"x*.csv": "Sales\n\na,b\n1,2\n3,4\n"}},
		{name: "a header without a suffix", before: files{"part-0": "a,b\n1,2\n", "part-1": "a,b\n3,4\n"}, failed: "--header 1"},
		{name: "which the user confirms", options: header(1),
			before: files{"part-0": "a,b\n1,2\n", "part-1": "a,b\n3,4\n", "part-2": ""}, after: files{"part-0*": "a,b\n1,2\n3,4\n"}},
	})
}

func TestLayouts(t *testing.T) {
	const spark = "-0a1b2c3d-0000-4000-8000-00000000aaaa"
	hive := files{"000000_0": "a\n", "000000_0_copy_1": "b\n", "000001_0": ""}
	buckets := files{"part-00000" + spark + "_00003.c000.txt": "a\n", "part-00001" + spark + "_00003.c000.txt": "b\n", "part-00001" + spark + "_00004.c000.txt": "c\n"}
	runCases(t, []mergeCase{
		{name: "partitions stay apart, and hidden files stay",
			before: files{"p=1/e1": "a\n", "p=1/e2": "b\n", "p=2/e3": "c\n", "_SUCCESS": "", "_logs/e1": "x\n", "_logs/e2": "y\n", "+tmp/e1": "x\n", "+tmp/e2": "y\n"},
			after:  files{"p=1/e1*": "a\nb\n", "p=2/e3": "c\n", "_SUCCESS": "", "_logs/e1": "x\n", "_logs/e2": "y\n", "+tmp/e1": "x\n", "+tmp/e2": "y\n"}},
		{name: "Hive's names need a word", before: hive, left: "--buckets"},
		{name: "Hive unbucketed", options: compact.Options{Buckets: plan.NoBuckets}, before: hive, after: files{"000000-0*": "a\nb\n"}},
		{name: "Hive bucketed", options: compact.Options{Buckets: plan.KeepBuckets}, before: hive, after: files{"000000_0*": "a\nb\n", "000001_0": ""}},
		{name: "Spark's names need a word", before: buckets, left: "--buckets"},
		{name: "Spark unbucketed", options: compact.Options{Buckets: plan.NoBuckets}, before: buckets,
			after: files{"part-00000" + spark + "*.c000.txt": "a\nb\nc\n"}},
		{name: "Spark bucketed", options: compact.Options{Buckets: plan.KeepBuckets}, before: buckets,
			after: files{"part-00000" + spark + "*_00003.c000.txt": "a\nb\n", "part-00001" + spark + "_00004.c000.txt": "c\n"}},
		{name: "dates are not buckets", before: files{"2024_01_05.log": "a\n", "2024_01_06.log": "b\n"}, after: files{"2024_01_05*.log": "a\nb\n"}},
		{name: "names are never taken for retries",
			before: files{"part-m-00000__1417075294718": "a\n", "part-m-00018__1417075294718": "a\n"},
			after:  files{"part-m-00000__1417075294718*": "a\na\n"}},
		{name: "Kafka Connect keeps its offsets",
			before: files{"t+0+0+9.txt": "a\n", "t+0+10+19.txt": "b\n", "t+0+20+29.txt": "c\n", "t+1+0+4.txt": "d\n"},
			after:  files{"t+0+0+9*.txt": "a\nb\n", "t+0+20+29.txt": "c\n", "t+1+0+4.txt": "d\n"}, left: "Kafka"},
		{name: "unfinished files",
			before: files{"e1._COPYING_": "a\n", "e2._COPYING_": "b\n", "f1.tmp": "c\n", "f2.tmp": "d\n", "g1": "e\n", "_g1.valid-length": "1", "g2": "f\n"},
			left:   "still being written"},
		{name: "a job in flight", before: files{"e1": "a\n", "e2": "b\n", "_temporary/0/e3": "c\n"}, left: "_temporary shows"},
		{name: "a job in flight above", before: files{"a=1/b=2/e1": "a\n", "a=1/b=2/e2": "b\n", "_temporary/0/e3": "c\n"}, left: "_temporary shows"},
		{name: "letters before a time are no ID", before: files{"nodea20240101120000.log": "a\n", "nodeb20240101120000.log": "b\n"}},
		{name: "filters", options: compact.Options{Filter: store.Filter{Include: []string{"*.log"}, Exclude: []string{"old", "e3*"}}},
			before: files{"e1.log": "a\n", "e2.log": "b\n", "e3.log": "c\n", "f1": "d\n", "f2": "e\n", "old/e1.log": "f\n", "old/e2.log": "g\n"},
			after:  files{"e1*.log": "a\nb\n", "e3.log": "c\n", "f1": "d\n", "f2": "e\n", "old/e1.log": "f\n", "old/e2.log": "g\n"}},
	})
}

func TestTablesWithTheirOwnLogAreRefused(t *testing.T) {
	for kind, markers := range map[string][]string{
		"Delta":         {"_delta_log/00000000000000000000.json"},
		"transactional": {"delta_0000001_0000001_0000/bucket_00000"},
		"Iceberg":       {"metadata/v1.metadata.json"},
		"Hudi":          {".hoodie/hoodie.properties"},
		"Paimon":        {"snapshot/LATEST", "schema/schema-0"},
		"Spark stream":  {"_spark_metadata/0"},
		"archive":       {"_index", "_masterindex"},
		"HBase":         {".tabledesc/.tableinfo.1"},
		"checkpoint":    {"offsets/0", "commits/0"},
		"Flink":         {"chk-7/_metadata"},
	} {
		t.Run(kind, func(t *testing.T) {
			before := files{"p=1/e1": "a\n", "p=1/e2": "b\n"}
			for _, m := range markers {
				before[m] = "x"
			}
			table, _ := onDisk(t, before)
			skipped(t, run(t, table.Dir(), compact.Options{}).Account, kind, false)
			skipped(t, run(t, table, compact.Options{}).Account, kind, true)
			skipped(t, run(t, table.Join("p=1"), compact.Options{}).Account, kind, true)
			holds(t, table, before)
		})
	}
	mergeCase{
		before: files{"e1": "a\n", "e2": "b\n", "metadata/notes.md": "x"},
		after:  files{"e1*": "a\nb\n", "metadata/notes.md": "x"},
	}.run(t)
}
