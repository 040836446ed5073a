package codecs

import (
	"strings"
	"testing"

	"github.com/bale/bale/advise"
	"github.com/bale/bale/codec"
	"github.com/bale/bale/work"
)

// crowded has every codec at nearly the same point.
func crowded() *advise.Advice {
	a := new(advise.Advice)
	for i, c := range codec.All() {
		a.Trials = append(a.Trials, advise.Trial{Codec: c, Ratio: 3, CompressSpeed: 1e8 + float64(i), DecompressSpeed: 1e8})
	}
	return a
}

func TestNamesStayText(t *testing.T) {
	const name = "<script>alert(1)</script>"
	a := crowded()
	a.Skipped = []work.Skip{{Path: name, Reason: name}}
	var page strings.Builder
	if err := HTML(&page, name, a); err != nil || strings.Contains(page.String(), "<script") || strings.Count(page.String(), "&lt;script") != 4 {
		t.Errorf("error %v, page:\n%s", err, &page)
	}
}

func TestLabelsDoNotOverlap(t *testing.T) {
	points := newChart("", crowded(), func(t advise.Trial) float64 { return t.CompressSpeed }).Points
	for i, p := range points {
		if p.X < left || p.X > right || p.Y < top || p.Y > bottom {
			t.Errorf("%v is outside the plot", p.Trial.Codec)
		}
		for _, other := range points[:i] {
			if p.Label.overlaps(other.Label) {
				t.Errorf("%v covers %v", p.Trial.Codec, other.Trial.Codec)
			}
		}
	}
}
