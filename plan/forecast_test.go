package plan_test

import (
	"fmt"
	"maps"
	"path"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/bale/bale/format"
	"github.com/bale/bale/format/avro"
	"github.com/bale/bale/plan"
	"github.com/bale/bale/store"
)

// Where the content is what the suffix says, a forecast leaves the files that the planner leaves.
func TestForecastAgreesWithGroups(t *testing.T) {
	names := rapid.StringMatching(`([a-c]|a-bale-aaaaaaaaaaa[a-c]|t\+[01]\+[0-3]|00000[01]_[01]|000000_0_copy_90000[01])\.(csv|log|tmp)`)
	rapid.Check(t, func(t *rapid.T) {
		rules := plan.Rules{TargetSize: 1000, Buckets: rapid.SampledFrom([]plan.Buckets{plan.UnknownBuckets, plan.NoBuckets, plan.KeepBuckets}).Draw(t, "buckets")}
		got, want := map[string]error{}, map[string]error{}
		forecaster := rules.Forecaster(func(e *store.Entry, left error) {
			if _, twice := got[e.Path]; twice {
				t.Fatalf("%s has two verdicts", e.Path)
			}
			got[e.Path] = left
		})
		var entries []*store.Entry
		stem := func(name string) string { return name[:len(name)-len(".csv")] }
		for _, name := range rapid.SliceOfDistinct(names, stem).Draw(t, "names") {
			e := store.Entry{Path: "/" + name, Size: rapid.Int64Range(0, 40).Draw(t, "size")*16 + int64(len(entries))%16}
			e.Owner = rapid.SampledFrom([]string{"a", "a", "a", "b"}).Draw(t, "owner")
			entries = append(entries, new(e))
			forecaster.Add(&e)
			e = store.Entry{}
		}
		forecast := forecaster.End()

		files, rewritten := rules.Files(entries), int64(0)
		for _, f := range files {
			f.Format, f.Kind = avro.Format{}, &format.Kind{Key: path.Ext(f.Path)}
		}
		for _, g := range rules.Groups(files) {
			rewritten += g.Size()
		}
		for _, f := range files {
			want[f.Path] = f.Err
		}
		if !maps.Equal(got, want) || forecast.Rewritten != rewritten {
			t.Fatalf("got %v and %d bytes,\nwant %v and %d", got, forecast.Rewritten, want, rewritten)
		}
	})
}

func TestMarkersKeepOneFileOfATablesLog(t *testing.T) {
	var markers plan.Markers
	for i := range 3000 {
		markers.Add(&store.Entry{Path: fmt.Sprintf("/t/_committed_%d", i)})
	}
	markers.Add(&store.Entry{Path: "/t/_tmp.000000_0"})
	table, err := plan.FindTable(t.Context(), store.Location{Path: "/t"}, markers.Entries)
	if err != nil || table == nil || len(markers.Entries) != 2 || plan.JobInFlight(markers.Entries, time.Now()) == nil {
		t.Errorf("got %v, %v from %d markers", table, err, len(markers.Entries))
	}
}

func TestMarkersFindATableAmongLookalikes(t *testing.T) {
	for marker, kind := range map[string]string{"_metadata": "a dataset with a _metadata summary or checkpoint", "bucket_00001": "a Hive transactional table"} {
		var markers plan.Markers
		for i := range 3000 {
			for _, lookalike := range []string{"/t/-%d", "/t/bucket_%d.csv", "/t/%05d-of-a-long-name-that-starts-as-those-of-iceberg-do.csv"} {
				markers.Add(&store.Entry{Path: fmt.Sprintf(lookalike, i)})
			}
		}
		markers.Add(&store.Entry{Path: "/t/" + marker})
		markers.Add(&store.Entry{Path: "/t/" + marker + "0"})
		table, err := plan.FindTable(t.Context(), store.Location{Path: "/t"}, markers.Entries)
		if err != nil || table == nil || table.Kind != kind || len(markers.Entries) != 1 {
			t.Errorf("%s gives %v, %v from %d markers", marker, table, err, len(markers.Entries))
		}
	}
}
