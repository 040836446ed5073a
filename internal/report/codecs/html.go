package codecs

import (
	_ "embed" // the page
	"fmt"
	"html/template"
	"io"
	"math"
	"slices"

	"github.com/bale/bale/advise"
	"github.com/bale/bale/codec"
	"github.com/bale/bale/internal/report"
)

//go:embed page.html
var page string

// HTML writes a page that needs no other file, about the advice for the paths that subject names.
func HTML(w io.Writer, subject string, a *advise.Advice) error {
	t, err := template.New("page").Funcs(template.FuncMap{
		"size": report.Size, "speed": speed, "splits": splits, "why": why, "engines": engines,
		"title": func(u advise.Use) string { return titles[u] },
	}).Parse(page)
	if err != nil {
		return err
	}
	return t.Execute(w, map[string]any{
		"Subject": report.Safe(subject), "Summary": summary(a), "SpeedNote": speedNote, "Advice": a,
		"Charts": []chart{
			newChart("Compression", a, func(t advise.Trial) float64 { return t.CompressSpeed }),
			newChart("Decompression", a, func(t advise.Trial) float64 { return t.DecompressSpeed }),
		},
	})
}

// The edges of the plot within a chart, and the size of a label's characters, as page.html has them.
const (
	left, right, top, bottom = 48, 500, 16, 330
	charWidth, lineHeight    = 7, 13
)

// A chart plots size, as a share of the uncompressed size, against speed on a logarithmic scale.
type chart struct {
	Title          string
	XTicks, YTicks []tick
	Points         []point
}

type tick struct {
	At    int
	Label string
}

type point struct {
	X, Y        int
	Label       box
	Trial       advise.Trial
	Recommended bool
}

// Leader returns the path from the point to the nearest part of its label.
func (p point) Leader() string {
	x, y := min(max(p.X, p.Label.X-2), p.Label.X+p.Label.width+2), min(max(p.Y, p.Label.Y-lineHeight+2), p.Label.Y)
	return fmt.Sprintf("M%d %dL%d %d", p.X, p.Y, x, y)
}

// A box is the room that a label or a point takes. X and Y are its lower left corner.
type box struct{ X, Y, width int }

func (b box) overlaps(other box) bool {
	return b.X < other.X+other.width && other.X < b.X+b.width && max(b.Y-other.Y, other.Y-b.Y) < lineHeight
}

func newChart(title string, a *advise.Advice, speedOf func(advise.Trial) float64) chart {
	trials := slices.DeleteFunc(slices.Clone(a.Trials), func(t advise.Trial) bool { return t.Codec == codec.None })
	slowest, fastest, largest := math.Inf(1), math.Inf(-1), 0.0
	magnitude := func(t advise.Trial) float64 { return math.Log10(max(speedOf(t), 1)) }
	for _, t := range trials {
		slowest, fastest, largest = min(slowest, magnitude(t)), max(fastest, magnitude(t)), max(largest, 100/t.Ratio)
	}
	slowest, fastest, largest = slowest-0.2, fastest+0.3, largest*1.1
	x := func(magnitude float64) int { return left + int((magnitude-slowest)/(fastest-slowest)*(right-left)) }
	y := func(percent float64) int { return bottom - int(percent/largest*(bottom-top)) }

	c := chart{Title: title}
	for power := math.Floor(slowest); power < fastest; power++ {
		for _, digit := range []float64{1, 3} {
			if at := power + math.Log10(digit); at >= slowest && at <= fastest {
				c.XTicks = append(c.XTicks, tick{x(at), fmt.Sprintf("%.6g", math.Pow(10, at-6))})
			}
		}
	}
	step := math.Pow(10, math.Floor(math.Log10(largest/2)))
	if largest/step > 8 {
		step *= 2
	}
	for percent := 0.0; percent <= largest; percent += step {
		c.YTicks = append(c.YTicks, tick{y(percent), fmt.Sprintf("%.6g%%", percent)})
	}
	for _, t := range trials {
		recommended := slices.ContainsFunc(a.Recommendations, func(r advise.Recommendation) bool { return r.Codec == t.Codec })
		c.Points = append(c.Points, point{X: x(magnitude(t)), Y: y(100 / t.Ratio), Trial: t, Recommended: recommended})
	}
	placeLabels(c.Points)
	return c
}

// placeLabels gives each label the nearest free place beside its point.
func placeLabels(points []point) {
	const radius = 5
	var taken []box
	for _, p := range points {
		taken = append(taken, box{p.X - radius, p.Y + radius, 2 * radius})
	}
	for i := range points {
		p := &points[i]
		width := charWidth * len(p.Trial.Codec.String())
		var places []box
		for shift := 0; shift < 5*lineHeight; shift += lineHeight / 2 {
			for _, y := range []int{p.Y + radius - shift, p.Y + radius + shift} {
				places = append(places, box{p.X + 2*radius, y, width}, box{p.X - 2*radius - width, y, width}, box{p.X - width/2, y, width})
			}
		}
		free := slices.IndexFunc(places, func(b box) bool { return b.X > left && b.Y > top && !slices.ContainsFunc(taken, b.overlaps) })
		p.Label = places[max(free, 0)]
		taken = append(taken, p.Label)
	}
}
