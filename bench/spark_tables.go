//go:build bench

package main

import (
	"fmt"
	"strings"

	"github.com/bale/bale/interop/oracle"
)

// Parquet written by Spark, whose writer chooses dictionaries and pages unlike pyarrow's.
var (
	sparkWide    = sparkTable("wide", "snappy", 500, 500, wideColumns(300))
	sparkNested  = sparkTable("nested", "snappy", 1000, 1000, nestedColumns)
	sparkStrings = sparkTable("strings", "snappy", 1000, 1000, uniqueStrings)
	sparkZstd    = sparkTable("orders", "zstd", 2000, 1000, orderColumns)
	sparkGzip    = sparkTable("orders", "gzip", 2000, 1000, orderColumns)
)

const (
	orderColumns = `id, timestamp_seconds(1790000000 + id) AS placed, pmod(hash(id, 1), 500000) AS customer,
		elt(1 + pmod(hash(id, 2), 4), 'open', 'paid', 'sent', 'returned') AS state,
		CAST(pmod(hash(id, 3), 100000) / 100 AS DECIMAL(12, 2)) AS total,
		if(pmod(hash(id, 4), 5) = 0, NULL, pmod(hash(id, 5), 1000) / 7D) AS weight,
		concat('sku-', pmod(hash(id, 6), 3000)) AS item,
		concat(pmod(hash(id, 7), 900), ' Street ', pmod(hash(id, 8), 2000), ', City ', pmod(hash(id, 9), 150)) AS address`

	nestedColumns = `id,
		named_struct('name', concat('user-', pmod(hash(id, 1), 200000)), 'place', if(pmod(hash(id, 2), 8) = 0, NULL,
			named_struct('city', concat('city-', pmod(hash(id, 3), 300)), 'lat', hash(id, 4) / 3e7, 'lon', hash(id, 5) / 2e7))) AS who,
		transform(sequence(0, pmod(hash(id, 6), 6)), i -> named_struct(
			'sku', concat('sku-', pmod(hash(id, i, 7), 3000)), 'count', 1 + pmod(hash(id, i, 8), 5),
			'price', CAST(pmod(hash(id, i, 9), 20000) / 100 AS DECIMAL(9, 2)),
			'tags', transform(array_repeat(0, pmod(hash(id, i, 10), 3)), (x, j) -> concat('tag', pmod(hash(id, i, j), 40))))) AS items,
		map_from_entries(transform(array_repeat(0, pmod(hash(id, 11), 5)), (x, i) ->
			struct(concat('key', i), nullif(concat('value', pmod(hash(id, i, 12), 100)), 'value0')))) AS attributes`

	uniqueStrings = `id, md5(string(id)) AS token, sha2(string(id), 256) AS digest,
		concat('https://example.com/', hex(hash(id, 1)), '/page?session=', hex(xxhash64(id))) AS url,
		concat('user', pmod(hash(id, 2), 300000), '@example.com') AS email`
)

// wideColumns repeats a few kinds of column, each with values of its own.
func wideColumns(n int) string {
	kinds := []string{
		"pmod(#, 100)", "bigint(#)", "pmod(#, 100000) / 100D", "concat('label-', pmod(#, 20))", "pmod(#, 2) = 0",
		"if(pmod(#, 10) = 0, # / 3D, NULL)", "date_from_unix_date(20000 + pmod(#, 365))", "concat('name-', pmod(#, 5000))",
	}
	columns := []string{"id"}
	for i := 1; i < n; i++ {
		columns = append(columns, fmt.Sprintf("%s AS c%d", strings.ReplaceAll(kinds[i%len(kinds)], "#", fmt.Sprintf("hash(id, %d)", i)), i))
	}
	return strings.Join(columns, ", ")
}

// sparkTable selects columns from the numbers id, and leaves Spark's checksum files beside its output.
func sparkTable(name, codec string, files, rows int, columns string) dataset {
	return dataset{fmt.Sprintf("spark-%s-%s-%dx%d", name, codec, files, rows), func(_ *session, dir string) error {
		defer oracle.Spark.Close()
		_, err := oracle.SparkSQL(fmt.Sprintf(
			"INSERT OVERWRITE DIRECTORY '%s' USING parquet OPTIONS (compression '%s', maxRecordsPerFile %d) SELECT %s FROM range(0, %d, 1, 2)",
			dir, codec, rows, columns, files*rows))
		return err
	}}
}
