package text

import (
	"cmp"
	"slices"

	"github.com/bale/bale/format"
)

// Settle implements format.Settler: siblings decide what one file could not show by itself.
func (Format) Settle(files []*format.Probed) {
	if !slices.ContainsFunc(files, func(f *format.Probed) bool { return layoutOf(f.Kind).shape != plainLines }) {
		return
	}
	seen := gather(files)
	adopted := map[[2]*format.Kind]*format.Kind{}
	for _, f := range files {
		if f.Err != nil {
			continue
		}
		var like *format.Kind
		if like, f.Err = seen.decide(f); f.Err != nil {
			continue
		}
		pair := [2]*format.Kind{f.Kind, like}
		if adopted[pair] == nil {
			k := *like
			if l := *layoutOf(like); l.firstKey != "" { // which was only evidence
				if l.firstKey = ""; l.shape == loneObject {
					l.shape = jsonLines
				}
				k.Key, k.Label, k.Detail = l.key(), l.label(), &l
			}
			k.Recode, k.Cut, k.Caution = f.Kind.Recode, f.Kind.Cut, f.Kind.Caution
			adopted[pair] = &k
		}
		f.Kind = adopted[pair]
	}
}

// A sibling identifies files that have something in common: a family of names, a first line, or
// merely a suffix.
type sibling struct {
	what         string
	suffix       string
	output       string
	family, text string
	columns      int
}

// evidence holds, for each way of being a sibling, how many files are so and the kind of the first.
type evidence struct {
	count map[sibling]int
	kind  map[sibling]*format.Kind
}

func layoutOf(k *format.Kind) *layout {
	l, _ := k.Detail.(*layout)
	return l
}

func (l *layout) sibling(what, family, text string, columns int) sibling {
	return sibling{what, l.suffix, l.output.Name(), family, text, columns}
}

func gather(files []*format.Probed) evidence {
	e := evidence{map[sibling]int{}, map[sibling]*format.Kind{}}
	type batch struct {
		kind   *format.Kind
		family string
	}
	var order []batch
	sizes := map[batch]int{}
	for _, f := range files {
		if b := (batch{f.Kind, f.Family}); f.Err == nil {
			if sizes[b]++; sizes[b] == 1 {
				order = append(order, b)
			}
		}
	}
	for _, b := range order {
		l := layoutOf(b.kind)
		note := func(what, family, text string, columns int) {
			s := l.sibling(what, family, text, columns)
			if e.count[s] += sizes[b]; e.kind[s] == nil {
				e.kind[s] = b.kind
			}
		}
		if l.shape < empty {
			note("proven", b.family, "", 0)
		}
		switch {
		case l.shape == delimited && l.header != "":
			note("header", "", l.header, 0)
			note("any by kind", "", "", 0)
		case l.shape == delimited:
			note("no header", b.family, l.eol, l.columns)
		case l.firstKey != "":
			note("json", b.family, "", 0)
			note("json", "", l.firstKey, 0)
			if l.shape != loneObject {
				note("json records", b.family, "", 0)
				note("json records", "", l.firstKey, 0)
				note("any by kind", "", "", 0)
			}
		case l.shape == maybeFirstData:
			note("first line", "", l.header, 0)
		}
	}
	return e
}

// decide returns the kind that f should take, or why it must be left.
func (e evidence) decide(f *format.Probed) (*format.Kind, error) {
	l := layoutOf(f.Kind)
	first := func(siblings ...sibling) *format.Kind {
		for _, s := range siblings {
			if k := e.kind[s]; k != nil {
				return k
			}
		}
		return nil
	}
	headerless := l.sibling("no header", f.Family, l.eol, l.columns)
	switch l.shape {
	case empty:
		if l.suffix == "" {
			return cmp.Or(first(l.sibling("proven", f.Family, "", 0)), f.Kind), nil
		}
		return cmp.Or(first(l.sibling("proven", f.Family, "", 0), l.sibling("any by kind", "", "", 0)), f.Kind), nil
	case loneObject:
		if e.count[l.sibling("json", f.Family, "", 0)] < 2 && e.count[l.sibling("json", "", l.firstKey, 0)] < 2 {
			return nil, format.Refuse("it is a JSON document, unlike its neighbours" + packHint)
		}
		return cmp.Or(first(l.sibling("json records", f.Family, "", 0), l.sibling("json records", "", l.firstKey, 0)), f.Kind), nil
	case maybeFirstData:
		if e.count[headerless] > 0 && e.count[l.sibling("first line", "", l.header, 0)] == 1 {
			return e.kind[headerless], nil
		}
		fallthrough
	case maybeHeader:
		if k := first(l.sibling("header", "", l.header, 0)); k != nil && e.count[headerless] == 0 {
			return k, nil
		}
		return nil, errUndecided
	case delimited:
		// A word where the siblings' first rows have a number may be a record with a bad value.
		if l.header != "" && l.headerLines == 0 && e.count[headerless] > 0 {
			return nil, errUndecided
		}
	default:
	}
	return f.Kind, nil
}
