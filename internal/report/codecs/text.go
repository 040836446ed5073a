// Package codecs shows the table of codecs, and the advice on them, as text and as a page.
package codecs

import (
	"fmt"
	"io"
	"math"
	"strings"

	"github.com/bale/bale/advise"
	"github.com/bale/bale/codec"
	"github.com/bale/bale/internal/report"
)

// A Listing describes every codec.
type Listing struct {
	Codecs []Description `json:"codecs"`
}

// A Description holds the facts about a codec that do not depend on the data.
type Description struct {
	Name         string `json:"name"`
	Suffix       string `json:"suffix"`
	Class        string `json:"class"`
	Splittable   bool   `json:"splittable"`
	DefaultLevel int    `json:"default_level"`
	MaxLevel     int    `json:"max_level"`
	Needs        string `json:"needs"`
}

// List returns the table of codecs.
func List() Listing {
	var l Listing
	for _, c := range codec.All() {
		l.Codecs = append(l.Codecs, Description{c.Name(), c.Suffix(), c.Class(), c.Splittable(), c.Level(), c.MaxLevel(), advise.Needs(c)})
	}
	return l
}

// Text writes the listing as a table.
func (l Listing) Text(w io.Writer) error {
	var rows [][]string
	for _, d := range l.Codecs {
		levels := ""
		if d.MaxLevel > 0 {
			levels = fmt.Sprintf("1-%d (%d)", d.MaxLevel, d.DefaultLevel)
		}
		rows = append(rows, []string{d.Name, d.Suffix, levels, splits(codec.BySuffix(d.Suffix)), d.Class, d.Needs})
	}
	err := report.Table(w, []string{"Codec", "Suffix", "Levels", "Splits", "Hadoop class", "Cluster needs"}, rows)
	fmt.Fprintln(w, "\n'bale codecs PATH' measures them on your data.")
	return err
}

func splits(c codec.Codec) string {
	switch {
	case c == codec.Lzop:
		return "indexed"
	case c.Splittable():
		return "yes"
	}
	return "no"
}

// Text writes the trials as a table with bars, and then the recommendations.
func Text(w io.Writer, a *advise.Advice) error {
	report.Skips(w, a.Skipped, false)
	fmt.Fprintf(w, "%s\n\n", summary(a))
	top := maxima(a.Trials)
	var rows [][]string
	for _, t := range a.Trials {
		rows = append(rows, []string{
			t.Codec.String(), splits(t.Codec), fmt.Sprintf("%.2f", t.Ratio),
			report.Size(t.ProjectedBytes), bar(float64(t.ProjectedBytes) / float64(top.ProjectedBytes)),
			speed(t.CompressSpeed), bar(t.CompressSpeed / top.CompressSpeed),
			speed(t.DecompressSpeed), bar(t.DecompressSpeed / top.DecompressSpeed),
		})
	}
	if err := report.Table(w, []string{"Codec", "Splits", ">Ratio", ">Size", "", ">Compress", "", ">Decompress", ""}, rows); err != nil {
		return err
	}
	fmt.Fprintln(w, speedNote)
	for _, r := range a.Recommendations {
		fmt.Fprintf(w, "\n%s: %s, %s\n  %s.\n", titles[r.Use], r.Codec, report.Size(r.ProjectedBytes), why(r))
		for _, e := range engines(r.Settings) {
			fmt.Fprintf(w, "  %-10s %s\n", e.Name, strings.Join(e.Lines, "\n"+strings.Repeat(" ", 13)))
		}
		for _, note := range r.Settings.Notes {
			fmt.Fprintf(w, "  %s\n", note)
		}
	}
	return nil
}

const speedNote = "Speeds are bale's, in MB/s of uncompressed data on one core of this machine; a cluster's will differ."

var titles = map[advise.Use]string{
	advise.Hot:          "Hot data",
	advise.Splittable:   "Large files that must split",
	advise.Intermediate: "Intermediate data",
	advise.Archival:     "Archives",
}

func summary(a *advise.Advice) string {
	s := fmt.Sprintf("Measured on %s from %s of %s.", report.Size(a.SampleBytes), report.Number(a.SampleFiles), report.Count(a.Files, "file"))
	s += " Sizes are projected for " + report.Size(a.RawBytes)
	if a.StoredBytes != a.RawBytes {
		s += ", now stored in " + report.Size(a.StoredBytes)
	}
	if a.SampleBytes < 64<<10 {
		s += ". That is too little to rely on; measure on more data"
	}
	return s + "."
}

func why(r advise.Recommendation) string {
	return strings.ToUpper(r.Why[:1]) + r.Why[1:] + ". The cluster needs " + r.Needs
}

type engine struct {
	Name  string
	Lines []string
}

func engines(s advise.Settings) []engine {
	return []engine{{"MapReduce", s.MapReduce}, {"Hive", s.Hive}, {"Pig", s.Pig}, {"Spark", s.Spark}}
}

// maxima returns the highest size and speeds, which are at least one.
func maxima(trials []advise.Trial) advise.Trial {
	top := advise.Trial{ProjectedBytes: 1, CompressSpeed: 1, DecompressSpeed: 1}
	for _, t := range trials {
		top.ProjectedBytes = max(top.ProjectedBytes, t.ProjectedBytes)
		top.CompressSpeed = max(top.CompressSpeed, t.CompressSpeed)
		top.DecompressSpeed = max(top.DecompressSpeed, t.DecompressSpeed)
	}
	return top
}

func speed(bytesPerSecond float64) string {
	switch mb := bytesPerSecond / 1e6; {
	case mb == 0:
		return "-"
	case mb < 10:
		return fmt.Sprintf("%.1f", mb)
	default:
		return report.Number(int(math.Round(mb)))
	}
}

// bar draws a share of at most one, to an eighth of a character.
func bar(share float64) string {
	const width = 12
	eighths := int(math.Ceil(share * width * 8))
	return strings.Repeat("█", eighths/8) + []string{"", "▏", "▎", "▍", "▌", "▋", "▊", "▉"}[eighths%8]
}
