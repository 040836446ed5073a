package scanreport

import (
	"crypto/sha256"
	_ "embed"
	"encoding/base64"
	"html/template"
	"io"

	"github.com/bale/bale/internal/report"
	"github.com/bale/bale/scan"
)

var (
	//go:embed page.html
	pageHTML string
	//go:embed page.css
	pageCSS string
	//go:embed page.js
	pageJS string
)

// A tile is a scan.Node as the page's script reads it.
type tile struct {
	Name     string `json:"name"`
	Files    int64  `json:"files"`
	Small    int64  `json:"small"`
	Bytes    int64  `json:"bytes"`
	Objects  int64  `json:"objects"`
	Children []tile `json:"children,omitempty"`
}

func newTile(n *scan.Node) tile {
	t := tile{report.Safe(n.Name), n.Files, n.SmallFiles, n.Bytes, n.Objects(), nil}
	for _, child := range n.Children {
		t.Children = append(t.Children, newTile(child))
	}
	return t
}

// HTML writes one page that needs no network. Its content policy lets no other script run.
func HTML(w io.Writer, r *scan.Report) error {
	page, err := template.New("page").Funcs(template.FuncMap{
		"safe": report.Safe, "size": report.Size, "number": report.Number[int64], "percent": percent,
		"command":   func(words []string) string { return report.Command(words...) },
		"title":     findingTitle,
		"rank":      func(i int) int { return i + 1 },
		"mostFiles": mostFiles,
		"share":     func(part, whole int64) float64 { return float64(1000*part/max(whole, 1)) / 10 },
	}).Parse(pageHTML)
	if err != nil {
		return err
	}
	root := &scan.Node{Name: "all paths", Totals: r.Totals, Children: r.Trees}
	if len(r.Trees) == 1 {
		root = r.Trees[0]
	}
	scriptHash := sha256.Sum256([]byte(pageJS))
	return page.Execute(w, map[string]any{
		"Report": r, "Tree": newTile(root), "Forecast": forecastText(r), "SmallRule": smallRule(r),
		"Style": template.CSS(pageCSS), "Script": template.JS(pageJS), "ScriptHash": base64.StdEncoding.EncodeToString(scriptHash[:]),
	})
}
