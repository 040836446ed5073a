"""The peers and checks of the Parquet benchmarks.

Usage: parquet_peers.py duckdb|pyarrow DIR FILE    merge the files of DIR; DuckDB keeps their codec
       parquet_peers.py digest DIR                 print a digest of the rows and their order
       parquet_peers.py query DIR                  run some queries, three times to outweigh Python's start
"""

import sys
from pathlib import Path

CODECS = {".snappy": "snappy", ".zstd": "zstd", ".gz": "gzip"}

QUERIES = (
    "SELECT country, count(*), round(sum(amount), 2), max(ts)::TEXT FROM events WHERE status = 200 GROUP BY 1 ORDER BY 1",
    "SELECT count(*) FROM events WHERE url LIKE '%/7%' AND user < 1000000",
    "SELECT max(length(note)) FROM events",
    "SELECT url, note FROM events WHERE id = 3000000",
)


def merge_with_pyarrow(files: list[str], output: str) -> None:
    from pyarrow import dataset, parquet

    parquet.write_table(dataset.dataset(files).to_table(), output)


def use_duckdb(action: str, files: list[str], output: str) -> None:
    import duckdb

    db = duckdb.connect()
    db.execute("SET enable_progress_bar = false")
    if action == "duckdb":
        codec = CODECS[Path(files[0]).suffixes[-2]]
        copy = f"COPY (FROM read_parquet($files)) TO $output (FORMAT parquet, COMPRESSION {codec})"
        db.execute(copy, {"files": files, "output": output})
        return
    db.read_parquet(files).create_view("events")
    if action == "digest":
        print(db.sql("SELECT count(*), sum(hash(e)) FROM (SELECT row_number() OVER (), * FROM events) e").fetchall())
        return
    for query in QUERIES * 3:
        print(db.sql(query).fetchall())


def main(action: str, directory: str, output: str = "") -> None:
    files = sorted(str(path) for path in Path(directory).glob("*.parquet"))
    if action == "pyarrow":
        merge_with_pyarrow(files, output)
    else:
        use_duckdb(action, files, output)


if __name__ == "__main__":
    main(*sys.argv[1:])
