package rows

import (
	"github.com/bale/bale/format/parquet/internal/meta"
	"github.com/bale/bale/internal/jsonvalue"
)

// A shape is how one occurrence of a field is printed.
type shape int

const (
	scalar  shape = iota
	record        // an object of its children
	wrapper       // its only child, as the layers of a list are
	mapping       // an object of the keys and values that its only child repeats
)

// A field is a node of the schema, ready for printing.
type field struct {
	*meta.Node
	shape    shape
	label    []byte // "name":
	children []*field
	print    printer
}

func newField(n *meta.Node) *field {
	f := &field{Node: n, shape: record, label: append(jsonvalue.String(nil, []byte(n.Name)), ':')}
	if n.IsColumn() {
		f.shape, f.print = scalar, printerFor(n)
	}
	for _, child := range n.Children {
		f.children = append(f.children, newField(child))
	}
	if n.Parent == nil || len(n.Children) != 1 || n.Children[0].Repetition != meta.Repeated || n.First == n.End {
		return f
	}
	switch repeated := f.children[0]; {
	case n.Logical == meta.Map && len(repeated.children) == 2 && repeated.children[0].IsColumn():
		f.shape = mapping
	case n.Logical == meta.Map && len(repeated.children) == 2: // keys that JSON cannot have
		f.shape = wrapper
	case n.Logical == meta.List || n.Logical == meta.Map:
		f.shape = wrapper
		// The specification's rules for lists from before the three-level form: there, the
		// repeated field is itself the element.
		legacy := len(repeated.children) != 1 || repeated.children[0].Repetition == meta.Repeated ||
			repeated.Name == "array" || repeated.Name == n.Name+"_tuple"
		if !legacy {
			repeated.shape = wrapper
		}
	}
	return f
}
