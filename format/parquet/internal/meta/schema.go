// Package meta reads and writes Parquet's metadata: the footer, page headers, page indexes and
// bloom filter headers. Field ids and enum values are those of parquet.thrift.
package meta

import (
	"bytes"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync/atomic"

	"github.com/bale/bale/format"
	"github.com/bale/bale/format/parquet/internal/thrift"
)

// MaxDepth is the deepest nesting of a schema, chosen so that a level fits in a byte.
const MaxDepth = 255

// Type is a physical type.
type Type int

// The physical types.
const (
	Boolean Type = iota
	Int32
	Int64
	Int96
	Float
	Double
	ByteArray
	FixedLenByteArray
)

// Repetition says how often a field occurs in its parent.
type Repetition int

// The repetitions.
const (
	Required Repetition = iota
	Optional
	Repeated
)

// A Schema is the tree of a file's fields. Footers share it, so it is never changed.
type Schema struct {
	// Raw is the encoded list of elements. It is written back as it is, so field ids and
	// annotations survive even if they are unknown here.
	Raw     []byte
	Root    *Node
	Columns []*Node
	// orders is the encoded list of column orders, if the file has one for each column.
	orders []byte
}

// A Node is a field: a group, or a column if it has no children.
type Node struct {
	Name       string
	Repetition Repetition
	Annotation
	Parent   *Node
	Children []*Node
	// MaxDef and MaxRep are the levels of a value for which this field is present.
	MaxDef, MaxRep uint8
	// First and End delimit the columns at or below this field.
	First, End int

	Type Type
	// Width is the size of a decoded value, one byte for a Boolean; 0 for ByteArray.
	Width int
	// Order is the member of the ColumnOrder union that governs this column's bounds.
	Order int

	children int
	typed    bool
	path     []byte // encoded path_in_schema
}

// The members of the ColumnOrder union.
const (
	TypeOrder = iota + 1
	TotalOrder
	Int96Order
)

// IsColumn reports whether the field holds values rather than fields.
func (n *Node) IsColumn() bool { return n.typed && n.children == 0 }

// String returns the dotted path, quoted because names are arbitrary bytes.
func (n *Node) String() string { return fmt.Sprintf("%q", strings.Join(n.names(), ".")) }

func (n *Node) names() []string {
	var names []string
	for ; n.Parent != nil; n = n.Parent {
		names = append(names, n.Name)
	}
	slices.Reverse(names)
	return names
}

func readNode(r *thrift.Reader) *Node {
	n := &Node{Order: TypeOrder}
	var legacy, modern Annotation
	named := false
	for id := range r.Fields() {
		switch id {
		case 1:
			n.Type, n.typed = Type(r.Size()), true
		case 2:
			n.Width = int(r.Int())
		case 3:
			n.Repetition = Repetition(r.Int())
		case 4:
			n.Name, named = string(r.Bytes()), true
		case 5:
			n.children = max(int(r.Int()), 0)
		case 6:
			legacy = convertedType(r.Int())
		case 7:
			n.Scale = int(r.Int())
		case 10:
			modern = readLogicalType(r)
		}
	}
	if !named {
		r.Reject()
	}
	if legacy.Logical == Decimal {
		legacy.Scale = n.Scale
	}
	if n.Annotation = modern; modern.Logical == None {
		n.Annotation = legacy
	}
	return n
}

// treeBuilder links the flat list of a schema's elements, which is in depth-first order.
type treeBuilder struct {
	Schema
	rest []*Node
	room int64 // for paths, which repeat their ancestors' names and so can outgrow the footer
}

// latest is the schema that was parsed last. The next file mostly has the same one, and building
// a wide one is much of the work on a small file.
var latest atomic.Pointer[Schema]

const maxRemembered = 1 << 20

// schemaOf decodes a footer's lists of schema elements and of column orders.
func schemaOf(elements, orders []byte) (Schema, error) {
	if s := latest.Load(); s != nil && bytes.Equal(s.Raw, elements) && bytes.Equal(s.orders, orders) {
		return *s, nil
	}
	s, err := parseSchema(bytes.Clone(elements))
	if err == nil && orders != nil {
		err = s.setOrders(bytes.Clone(orders))
	}
	if err == nil && len(elements) <= maxRemembered {
		latest.Store(new(s))
	}
	return s, err
}

func (s *Schema) setOrders(raw []byte) error {
	var orders []int
	r := thrift.NewListReader(raw)
	for range r.Items() {
		orders = append(orders, readUnion(r))
	}
	if err := r.Err(); err != nil {
		return fmt.Errorf("column orders: %w", err)
	}
	if len(orders) == len(s.Columns) {
		s.orders = raw
		for i, order := range orders {
			s.Columns[i].Order = order
		}
	}
	return nil
}

func parseSchema(raw []byte) (Schema, error) {
	var nodes []*Node
	r := thrift.NewListReader(raw)
	for range r.Items() {
		nodes = append(nodes, readNode(r))
	}
	if len(nodes) == 0 {
		return Schema{}, errors.New("the schema is missing")
	}
	if err := r.Err(); err != nil {
		return Schema{}, fmt.Errorf("schema: %w", err)
	}
	b := treeBuilder{Raw: raw, Root: nodes[0], rest: nodes[1:], room: MaxFooter}
	b.Root.typed = false
	if err := b.link(b.Root, 0); err != nil {
		return Schema{}, err
	}
	if len(b.rest) > 0 {
		return Schema{}, errors.New("the schema has fields outside its root")
	}
	return b.Schema, nil
}

func (b *treeBuilder) link(n *Node, depth int) error {
	n.First = len(b.Columns)
	defer func() { n.End = len(b.Columns) }()
	if n.IsColumn() {
		return b.addColumn(n)
	}
	if depth == MaxDepth {
		return format.Refuse("its schema is nested more than %d deep", MaxDepth)
	}
	for range n.children {
		if len(b.rest) == 0 {
			return errors.New("the schema ends inside a group")
		}
		child := b.rest[0]
		b.rest = b.rest[1:]
		child.Parent, child.MaxDef, child.MaxRep = n, n.MaxDef, n.MaxRep
		switch child.Repetition {
		case Required:
		case Optional:
			child.MaxDef++
		case Repeated:
			child.MaxDef++
			child.MaxRep++
		default:
			return fmt.Errorf("field %v has repetition %d", child, child.Repetition)
		}
		n.Children = append(n.Children, child)
		if err := b.link(child, depth+1); err != nil {
			return err
		}
	}
	return nil
}

var widths = [...]int{Boolean: 1, Int32: 4, Int64: 8, Int96: 12, Float: 4, Double: 8, ByteArray: 0}

func (b *treeBuilder) addColumn(n *Node) error {
	switch {
	case n.Type > FixedLenByteArray:
		return format.Refuse("column %v has physical type %d, which this version of bale does not know", n, n.Type)
	case n.Type != FixedLenByteArray:
		n.Width = widths[n.Type]
	case n.Width <= 0 || n.Width > MaxFooter:
		return format.Refuse("column %v has a fixed length of %d", n, n.Width)
	}
	names := n.names()
	w := thrift.Writer{Data: make([]byte, 0, len(n.Name)+8)}
	w.List(thrift.Element, thrift.Binary, len(names), func(i int) { w.Bytes(thrift.Element, []byte(names[i])) })
	n.path = w.Data
	if b.room -= int64(len(n.path)); b.room < 0 {
		return format.Refuse("the names of its columns take more than %d MiB", MaxFooter>>20)
	}
	b.Columns = append(b.Columns, n)
	return nil
}
