//go:build bench

package main

import (
	"path/filepath"
	"slices"
)

const parquetPeers = `"$PYTHON" "$ROOT/bench/parquet_peers.py" `

// parquetRow merges a dataset beside DuckDB and pyarrow.
func parquetRow(name string, data dataset) row {
	return row{
		name: name, data: []dataset{data}, setup: withPython,
		peers: []peer{
			{name: "DuckDB", run: parquetPeers + `duckdb "$IN" "$OUT/all.parquet"`},
			{name: "pyarrow", run: parquetPeers + `pyarrow "$IN" "$OUT/all.parquet"`, reference: true},
		},
		got: parquetPeers + `digest "$OUT"`, want: parquetPeers + `digest "$IN"`,
	}
}

func parquetRows() []row {
	tiny, mid := parquetRow("parquet-tiny", parquetTiny), parquetRow("parquet-mid", parquetMid)
	tiny.faster, tiny.maxSize, tiny.maxMemory = 2, 1.05, 0.5
	mid.faster = 3
	mid.check = func(s *session) error {
		return s.run(`test "$(cat "$OUT"/*.parquet | wc -c)" -le "$(cat "$IN"/* | wc -c)"`)
	}
	return slices.Concat(copiedAndInPlace("", tiny), copiedAndInPlace("", mid))
}

var _ = register(parquetRows()...)

// sparkRow has parquet-tiny's targets for time and size.
func sparkRow(name string, data dataset) row {
	r := parquetRow("parquet from Spark, "+name, data)
	r.peers, r.faster, r.maxSize = r.peers[:1], 2, 1.05
	return copiedAndInPlace("", r)[0]
}

var _ = register(
	sparkRow("300 columns", sparkWide),
	sparkRow("nested", sparkNested),
	sparkRow("unique strings", sparkStrings),
	sparkRow("zstd", sparkZstd),
	sparkRow("gzip", sparkGzip),
)

// DuckDB runs the same queries on bale's output, and on its own.
var _ = register(row{
	name: "parquet-tiny, queries afterwards",
	data: []dataset{parquetTiny},
	setup: func(s *session) error {
		s.set("MERGED", filepath.Join(s.scratch, "merged"))
		s.onClose(func() { _ = s.run(`rm -rf "$MERGED"`) })
		if err := withPython(s); err != nil {
			return err
		}
		return s.run(`mkdir -p "$MERGED/duckdb"; bale compact "$IN" --output "$MERGED/bale"; ` +
			parquetPeers + `duckdb "$IN" "$MERGED/duckdb/all.parquet"`)
	},
	bale: parquetPeers + `query "$MERGED/bale"`,
	peers: []peer{
		{name: "DuckDB's output", run: parquetPeers + `query "$MERGED/duckdb"`},
		{name: "the inputs", run: parquetPeers + `query "$IN"`, reference: true},
	},
	got: parquetPeers + `query "$MERGED/bale"`, want: parquetPeers + `query "$IN"`,
	faster: 1 / 1.15,
})
