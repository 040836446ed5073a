package plan

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/bale/bale/store"
)

// A Table is a directory whose files are tracked by a log or an index, so that replacing them would
// break it.
type Table struct {
	// Root is the directory in which it was recognised.
	Root string
	// Kind is, for instance, "a Delta table".
	Kind string
	// Remedy is its own way to deal with small files, if it has one.
	Remedy string
}

// Reason says why the table's files are left.
func (t *Table) Reason() string {
	reason := "it is part of " + t.Kind + ", which keeps track of its own files"
	if t.Remedy != "" {
		reason += "; use " + t.Remedy
	}
	return reason
}

// A layout is recognised by a directory's own name, or by its children. In patterns, the names of
// directories end with a slash.
type layout struct {
	kind, remedy string
	self         string
	// children must all be present.
	children []string
	// inside, if set, must match a child of the first of the children.
	inside string
	// flat is set if the layout does not extend to subdirectories.
	flat bool
}

const (
	uuidPattern = `[0-9a-f]{8}-[0-9a-f]{4}-[0-9a-f]{4}-[0-9a-f]{4}-[0-9a-f]{12}`
	acidDirs    = `(base_\d+(_v\d+)?|(delete_)?delta_\d+_\d+(_\d+)?(_v\d+)?)/`
	hiveRemedy  = "ALTER TABLE ... COMPACT 'major'"
	iceRemedy   = "CALL system.rewrite_data_files"
)

var layouts = []layout{
	{kind: "a Delta table", remedy: "OPTIMIZE", children: []string{`_delta_log/`}},
	{kind: "a Hive transactional table", remedy: hiveRemedy, self: acidDirs, children: []string{acidDirs}},
	{kind: "a Hive transactional table", remedy: hiveRemedy, children: []string{`bucket_\d+(_\d+)?|.*_flush_length`}, flat: true},
	{kind: "an Iceberg table", remedy: iceRemedy, children: []string{`metadata/`}, inside: `.*\.metadata\.json(\.gz)?|version-hint\.text|snap-.*\.avro`},
	{kind: "an Iceberg table", remedy: iceRemedy, children: []string{`\d{5}-\d+-` + uuidPattern + `(-\d+)?-\d{5}(-deletes)?\.\w+`}, flat: true},
	{kind: "a Hudi table", remedy: "clustering or compaction in Hudi", children: []string{`\.hoodie/|\.hoodie_partition_metadata.*`}},
	{kind: "a Paimon table", remedy: "CALL sys.compact", children: []string{`snapshot/`, `schema/`}, inside: `snapshot-\d+|LATEST|EARLIEST`},
	{kind: "the output of a Spark stream", children: []string{`_spark_metadata/`}},
	{kind: "a Hadoop archive", children: []string{`_index`, `_masterindex`}},
	{kind: "a DuckLake", remedy: "CALL ducklake_merge_adjacent_files", self: `.*\.ducklake\.files/`, children: []string{`ducklake-` + uuidPattern + `.*\.parquet`}, flat: true},
	{kind: "an HBase table", remedy: "major_compact", children: []string{`\.regioninfo|\.tabledesc/`}},
	{kind: "a MapFile", children: []string{`data`, `index`}, flat: true},
	{kind: "a table with a manifest", children: []string{`_symlink_format_manifest/`}},
	{kind: "a Databricks table", remedy: "OPTIMIZE", children: []string{`_(started|committed)_.*`}},
	{kind: "a Spark checkpoint", children: []string{`offsets/`, `commits/`}},
	{kind: "a Flink checkpoint", children: []string{`chk-\d+/`}, inside: `_metadata`},
	{kind: "a dataset with a _metadata summary or checkpoint", children: []string{`_metadata`}},
}

// fixedMarkers can be looked up in a directory that cannot be listed in full.
var fixedMarkers = strings.Fields(`_delta_log metadata .hoodie snapshot schema _spark_metadata _index _masterindex .regioninfo .tabledesc
	_symlink_format_manifest offsets commits _metadata`)

var patterns = memoize(func(pattern string) *regexp.Regexp { return regexp.MustCompile(`^(?s:` + pattern + `)$`) })

func marked(pattern string, e store.Entry) bool {
	name := e.Name()
	if e.Type == store.Directory {
		name += "/"
	}
	return patterns(pattern).MatchString(name)
}

// FindTable returns the table that dir is the root or a part of, judging by the Markers among its
// children, or nil.
func FindTable(ctx context.Context, dir store.Location, children []store.Entry) (*Table, error) {
	return findTable(ctx, dir, children, false)
}

func findTable(ctx context.Context, dir store.Location, children []store.Entry, ancestor bool) (*Table, error) {
	for _, l := range layouts {
		found := l.self != "" && strings.ContainsAny(dir.Path, "_.") && marked(l.self, store.Entry{Path: dir.Path, Type: store.Directory})
		if !found && len(children) > 0 && (!ancestor || !l.flat) {
			var err error
			if found, err = l.matches(ctx, dir.Store, children); err != nil {
				return nil, err
			}
		}
		if found {
			return &Table{Root: dir.Path, Kind: l.kind, Remedy: l.remedy}, nil
		}
	}
	return nil, nil //nolint:nilnil // No table is the usual answer.
}

func (l layout) matches(ctx context.Context, s store.Reader, children []store.Entry) (bool, error) {
	var first int
	for _, pattern := range slices.Backward(l.children) {
		if first = slices.IndexFunc(children, func(e store.Entry) bool { return marked(pattern, e) }); first < 0 {
			return false, nil
		}
	}
	if l.inside == "" {
		return true, nil
	}
	err := s.List(ctx, children[first].Path, func(page []store.Entry) error {
		if slices.ContainsFunc(page, func(e store.Entry) bool { return marked(l.inside, e) }) {
			return errEnough
		}
		return nil
	})
	if errors.Is(err, fs.ErrNotExist) || errors.Is(err, fs.ErrPermission) {
		return false, nil
	}
	if errors.Is(err, errEnough) {
		return true, nil
	}
	return false, err
}

var errEnough = errors.New("enough has been listed")

// FindTableAbove returns the table whose root is an ancestor of dir, or nil.
func FindTableAbove(ctx context.Context, dir store.Location) (*Table, error) {
	for dir.Path != "/" {
		dir = dir.Dir()
		markers, err := ancestorMarkers(ctx, dir)
		if err != nil {
			return nil, fmt.Errorf("look for a table above: %w", err)
		}
		if t, err := findTable(ctx, dir, markers, true); t != nil || err != nil {
			return t, err
		}
	}
	return nil, nil //nolint:nilnil // No table is the usual answer.
}

// ancestorMarkers lists dir, unless that is forbidden or would take long.
func ancestorMarkers(ctx context.Context, dir store.Location) ([]store.Entry, error) {
	const worthListing = 10_000
	var markers Markers
	listed := 0
	err := dir.Store.List(ctx, dir.Path, func(page []store.Entry) error {
		for i := range page {
			markers.Add(&page[i])
		}
		if listed += len(page); listed > worthListing {
			return errEnough
		}
		return nil
	})
	if !errors.Is(err, errEnough) && !errors.Is(err, fs.ErrPermission) {
		return markers.Entries, err
	}
	for _, name := range fixedMarkers {
		if e, err := dir.Store.Stat(ctx, path.Join(dir.Path, name)); err == nil {
			markers.Add(&e)
		} else if !errors.Is(err, fs.ErrNotExist) && !errors.Is(err, fs.ErrPermission) {
			return nil, err
		}
	}
	return markers.Entries, nil
}
