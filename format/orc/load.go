package orc

import (
	"bytes"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/dustin/go-humanize/english"
	"google.golang.org/protobuf/encoding/protowire"

	"github.com/bale/bale/format"
	"github.com/bale/bale/internal/spool"
)

// Probe reads the footer.
func (Format) Probe(f format.File, o format.Options) (format.Kind, error) {
	file, err := open(f, o.Limits)
	if err != nil {
		return format.Kind{}, err
	}
	return file.kind(o)
}

func (f *file) kind(o format.Options) (kind format.Kind, err error) {
	if err := f.refusal(); err != nil {
		return kind, err
	}
	output := f.compression
	if o.Codec != nil {
		if output, err = compressionFor(*o.Codec); err != nil {
			return kind, err
		}
		kind.Codec, kind.Recode = output.name, output.id != f.compression.id
	}
	if kind.Key, err = f.key(output); err != nil {
		return kind, err
	}
	kind.Detail = output
	kind.Label = fmt.Sprintf("orc, %s, %s", output.name, english.Plural(max(len(f.columns[0].children), 1), "column", ""))
	return kind, nil
}

var acidColumns = []string{"operation", "originalTransaction", "bucket", "rowId", "currentTransaction", "row"}

func (f *file) refusal() error {
	if f.footer.get(footerEncryption).present() {
		return format.Refuse("it has encrypted columns")
	}
	hasKey := func(m message, list number, keys ...string) bool {
		for pair := range m.all(list) {
			if slices.Contains(keys, string(pair.get(pairKey).bytes)) {
				return true
			}
		}
		return false
	}
	acid := hasKey(f.footer, footerUserMetadata, "hive.acid.key.index", "hive.acid.stats")
	types := slices.Collect(f.footer.all(footerTypes))
	if acid || slices.EqualFunc(slices.Collect(types[0].all(typeFieldNames)), acidColumns, func(name message, want string) bool {
		return strings.EqualFold(string(name), want)
	}) {
		return format.Refuse("it belongs to a Hive ACID table; compact that with ALTER TABLE ... COMPACT")
	}
	if slices.ContainsFunc(types, func(t message) bool { return hasKey(t, typeAttributes, "iceberg.id") }) {
		return format.Refuse("it belongs to an Iceberg table; compact that with Iceberg's rewrite_data_files")
	}
	// A field that bale does not know might be an offset, which a merge would falsify.
	known := f.footer.endsBy(footerSoftwareVersion) && f.postscript.without(postscriptMagic).endsBy(postscriptEncryptedStats)
	for info := range f.footer.all(footerStripes) {
		known = known && info.endsBy(infoRows)
	}
	if !known {
		return format.Refuse("its footer has fields that are newer than bale")
	}
	return nil
}

// sharedPostscript and sharedFooter return the fields that an output takes from its first input.
func (f *file) sharedPostscript() message {
	return f.postscript.without(postscriptFooterLength, postscriptCompression, postscriptChunkSize,
		postscriptMetadataLength, postscriptEncryptedStats, postscriptMagic)
}

func (f *file) sharedFooter() message {
	return f.footer.without(footerHeaderLength, footerContentLength, footerStripes, footerRows, footerStatistics)
}

// key covers all that readers take from the tail to interpret a stripe: the schema, versions, writer,
// index stride, calendar and user metadata. It also tells which statistics and bloom filters there are.
func (f *file) key(output compression) (string, error) {
	blooms, err := f.bloomFilters()
	if err != nil {
		return "", err
	}
	key := append(f.sharedPostscript(), f.sharedFooter().without(footerUserMetadata)...)
	metadata := slices.Collect(f.footer.all(footerUserMetadata))
	slices.SortStableFunc(metadata, func(a, b message) int { return bytes.Compare(a.get(pairKey).bytes, b.get(pairKey).bytes) })
	for _, pair := range metadata {
		key = key.withBytes(footerUserMetadata, pair)
	}
	var counted []byte
	for statistics := range f.footer.all(footerStatistics) {
		counted = append(counted, byte(protowire.EncodeBool(statistics.get(statsValues).present())))
	}
	lacksStripeStatistics := len(f.stripes) > 0 && f.metadata.length == 0
	return format.Digest(fmt.Appendf(key.withBytes(footerStatistics, counted), "%t %d %v", lacksStripeStatistics, output.id, blooms)), nil
}

// bloomFilters lists those of the last stripe. All stripes of a file must have the same ones, because
// Java's reader keeps a column's filters when it moves on to a stripe that has none.
func (f *file) bloomFilters() (list []streamID, err error) {
	if len(f.stripes) == 0 {
		return nil, nil
	}
	s := f.stripes[len(f.stripes)-1]
	footer, err := f.readMessage(s.footer(), nil)
	if err != nil {
		return nil, s.wrap(err)
	}
	for entry := range footer.all(stripeFooterStreams) {
		if kind := entry.get(streamKind).value; kind == streamBloomFilter || kind == streamBloomFilterUTF8 {
			list = append(list, streamID{entry.get(streamColumn).value, kind})
		}
	}
	return list, nil
}

// A part is a checked file.
type part struct {
	*file
	output compression
	// sums has the storedSum of each stripe, or its contentSum if it is to be recompressed.
	sums []uint64
	// ready holds the first stripes, already recompressed, as far as memory allows.
	ready       []stripe
	readyBytes  bytes.Buffer
	stripeStats message
	// size is about how much its stripes add to an output.
	size int64
}

func (p *part) recoded() bool { return p.output.id != p.compression.id }

// listEntry is about what a stripe adds to a footer.
const listEntry = 24

// tailSize is about how much the part adds to an output's tail.
func (p *part) tailSize() int64 { return p.metadata.length + listEntry*int64(len(p.stripes)) }

// Load checks every stream of f.
func (Format) Load(f format.File, kind format.Kind, o format.Options) (format.Part, error) {
	file, err := open(f, o.Limits)
	if err != nil {
		return nil, err
	}
	own, err := file.kind(o)
	if err != nil {
		return nil, err
	}
	if own.Key != kind.Key {
		return nil, fmt.Errorf("its footer no longer matches its group, %s", kind.Label)
	}
	p := &part{file: file, output: own.Detail.(compression)}
	if p.stripeStats, err = file.stripeStatistics(); err != nil {
		return nil, err
	}
	for _, s := range file.stripes {
		if err := p.loadStripe(s, o.PartMemory()); err != nil {
			return nil, err
		}
	}
	if p.recoded() {
		p.stripeStats = withoutDiskSizes(p.stripeStats)
	}
	return p, nil
}

func (p *part) loadStripe(s stripe, memory int64) error {
	sum, err := p.checkStripe(s)
	if err != nil {
		return err
	}
	size := s.extent().length
	if p.recoded() {
		var raw int64
		if sum, raw, err = p.contentSum(s); err != nil {
			return s.wrap(err)
		}
		switch {
		case len(p.ready) == len(p.sums) && int64(p.readyBytes.Len())+raw <= memory/2:
			if s, err = p.writeRecoded(&p.readyBytes, s, memory); err != nil {
				return err
			}
			p.ready, size = append(p.ready, s), s.extent().length
		case !p.output.chunked():
			size = raw
		}
	}
	p.sums, p.size = append(p.sums, sum), p.size+size
	return nil
}

// writeRecoded writes s in the output's codec, and returns it with its new lengths.
func (p *part) writeRecoded(w io.Writer, s stripe, memory int64) (stripe, error) {
	data := spool.New(memory)
	defer data.Close()
	index, footer, err := p.recode(s, p.output, data)
	if err != nil {
		return s, s.wrap(err)
	}
	s.indexLength, s.dataLength, s.footerLength = int64(len(index)), data.Size(), int64(len(footer))
	_, err = io.Copy(w, io.MultiReader(bytes.NewReader(index), data.Reader(), bytes.NewReader(footer)))
	return s, err
}

// withoutDiskSizes drops from stripe statistics the sizes that another codec makes untrue.
func withoutDiskSizes(metadata message) (kept message) {
	for stripe := range metadata.all(metadataStripes) {
		var columns message
		for statistics := range stripe.all(stripeColumns) {
			columns = columns.withBytes(stripeColumns, statistics.without(statsBytesOnDisk))
		}
		kept = kept.withBytes(metadataStripes, columns)
	}
	return kept
}

func (p *part) Release() { *p = part{} }
