package archive

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"slices"
	"strings"

	"github.com/bale/bale/archive/harfs"
	"github.com/bale/bale/codec"
	"github.com/bale/bale/commit"
	"github.com/bale/bale/format/seqfile"
	"github.com/bale/bale/format/tfile"
	"github.com/bale/bale/internal/sorter"
	"github.com/bale/bale/store"
	"github.com/bale/bale/work"
)

// PackOptions configure Pack. The zero value packs everything and keeps the sources.
type PackOptions struct {
	work.Limits
	// Only, if not empty, lists the paths below the source that are packed, as globs.
	Only   []string
	Filter store.Filter
	// Codec compresses a container; nil means deflate. A HAR is never compressed.
	Codec *codec.Codec
	// Replication is that of the archive's files on HDFS; 0 means the cluster's default.
	Replication uint16
	// SkipUnsupported leaves out what the format cannot hold, instead of failing with ErrUnsupported.
	SkipUnsupported bool
	// Remove, unless it is nil, takes the sources away once the archive holds them.
	Remove   *Removal
	Progress work.Progress
}

// PackResult says what Pack did.
type PackResult struct {
	// Archive is empty if none was written or found.
	Archive string `json:"archive"`
	// Files and Bytes count the sources that were packed.
	Files        int64 `json:"files"`
	Bytes        int64 `json:"bytes"`
	ArchiveBytes int64 `json:"archive_bytes"`
	// Private is set if the archive is closed to all but its owner, since some sources were.
	Private bool        `json:"private"`
	Removed int64       `json:"removed"`
	Skipped []work.Skip `json:"skipped"`
}

// ErrUnsupported means that nothing was packed, because of the paths in PackResult.Skipped.
var ErrUnsupported = errors.New("nothing was packed, because the archive cannot hold everything; leave those paths out with --exclude or --skip-unsupported")

// FormatOf returns the format that a name's suffix selects.
func FormatOf(name string) (Format, error) {
	f := Format(strings.TrimPrefix(path.Ext(name), "."))
	if !slices.Contains([]Format{HAR, SequenceFile, MapFile, TFile}, f) {
		return "", fmt.Errorf("%s does not end in .har, .seq, .map or .tfile", name)
	}
	return f, nil
}

// CheckCodec reports a codec that the format cannot have.
func (f Format) CheckCodec(c *codec.Codec) error {
	switch {
	case c == nil || *c == codec.None:
		return nil
	case f == HAR:
		return errors.New("a HAR cannot be compressed; leave --codec out, or pack into a .map or .tfile")
	case f == TFile:
		return tfile.CheckCodec(*c)
	}
	return seqfile.CheckCodec(*c)
}

// Pack writes the tree or file at src into a new archive, whose format is chosen by the suffix of
// dest. The archive gets its name only after it has been read back and matched to the sources.
//
// The result is never nil: after a failure it says what was skipped, and whether the archive was made.
// If dest exists, Pack fails with fs.ErrExist, unless it is to remove the sources: it then finishes
// an interrupted run, by removing those that dest holds with the same content.
func Pack(ctx context.Context, src, dest store.Location, o PackOptions) (*PackResult, error) {
	o.Limits, o.Progress = o.OrDefault(), work.OrSilent(o.Progress)
	p := &packer{ctx: ctx, dest: dest, options: &o}
	p.survey = survey{root: src, dest: dest, options: &o, sorted: sorter.NewSingle(sortMemory(o.Limits)), skipped: []work.Skip{}}
	defer p.survey.sorted.Close()
	err := p.run()
	p.result.Skipped = p.survey.skipped
	slices.SortStableFunc(p.result.Skipped, func(a, b work.Skip) int { return strings.Compare(a.Path, b.Path) })
	return new(p.result), err
}

type packer struct {
	ctx     context.Context //nolint:containedctx // It lives for one call.
	dest    store.Location
	options *PackOptions
	survey  survey
	pace    pace
	remover *remover // nil if the sources stay
	// packed is the digest of what has been read from the sources.
	packed digest
	bytes  int64
	result PackResult
}

func (p *packer) run() error {
	exists, err := p.checkDest()
	if err != nil {
		return err
	}
	traits, err := p.survey.root.Store.Traits(p.ctx, p.survey.root.Path)
	if err != nil {
		return err
	}
	p.pace = newPace(p.options.Limits, traits)
	tops, err := p.findTops()
	if err != nil {
		return err
	}
	if p.options.Remove != nil {
		if p.remover, err = newRemover(p, traits, tops); err != nil {
			return err
		}
		defer p.remover.close()
	}
	if err := p.survey.list(p.ctx, tops, p.pace.jobs); err != nil {
		return err
	}
	switch {
	case p.survey.unfit > 0 && !p.options.SkipUnsupported:
		return ErrUnsupported
	case p.remover == nil:
		return p.write()
	case p.survey.files == 0:
		return nil
	case exists:
		err = p.readSources(discard{})
	default:
		err = p.write()
	}
	if err != nil {
		return err
	}
	return p.remover.run()
}

func (p *packer) checkDest() (exists bool, err error) {
	if p.survey.format, err = FormatOf(p.dest.Path); err != nil {
		return false, err
	}
	if err := p.survey.format.CheckCodec(p.options.Codec); err != nil {
		return false, err
	}
	if outer, _, inside := harfs.Split(p.dest.Dir().Path); inside && p.survey.format == HAR {
		return false, fmt.Errorf("%s lies in %s, which Hadoop would take for the archive; pack it elsewhere", p.dest, outer)
	}
	closeAbandonedDrafts(p.ctx, p.dest.Dir())
	switch _, err := p.dest.Store.Stat(p.ctx, p.dest.Path); {
	case errors.Is(err, fs.ErrNotExist):
		return false, nil
	case err == nil && p.options.Remove == nil:
		return true, fmt.Errorf("%s: %w; remove it or choose another name", p.dest, fs.ErrExist)
	default:
		return true, err
	}
}

// findTops returns what is to be packed, and settles the root that names are relative to.
func (p *packer) findTops() (tops []store.Entry, err error) {
	root := &p.survey.root
	e, err := root.Store.Stat(p.ctx, root.Path)
	if err != nil {
		return nil, err
	}
	if e.Type != store.Directory {
		*root = root.Dir()
	}
	if len(p.options.Only) == 0 {
		return []store.Entry{e}, nil
	}
	for _, pattern := range p.options.Only {
		if !store.Within(root.Path, root.Join(pattern).Path) || path.IsAbs(pattern) {
			return nil, fmt.Errorf("%s is not a path below %s", pattern, root)
		}
		matches, err := store.Glob(p.ctx, root.Store, root.Join(pattern).Path)
		if err != nil {
			return nil, err
		}
		tops = append(tops, matches...)
	}
	return tops, nil
}

// write makes the archive as a draft, reads it back and publishes it.
func (p *packer) write() (err error) {
	out, err := newOutput(p)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, out.close()) }()
	w, err := newWriter(p.survey.format, out, p.options)
	if err != nil {
		return err
	}
	if err := p.readSources(w); err != nil {
		return err
	}
	if err := w.finish(); err != nil {
		return err
	}
	var stored digest
	err = hashMembers(p.ctx, out.draft.Location(out.name), p.options.Limits, func(name string, content commit.Hash) error {
		stored.add(name, content)
		return nil
	})
	if err == nil && stored != p.packed {
		err = commit.ErrMismatch
	}
	if err != nil {
		return fmt.Errorf("%s was not made, because it failed its check: %w", p.dest, err)
	}
	if err := out.publish(); err != nil {
		return err
	}
	p.result.Archive, p.result.ArchiveBytes = p.dest.String(), out.size()
	p.result.Files, p.result.Bytes = p.packed.files, p.bytes
	p.result.Private = out.attrs.Mode != 0 && out.attrs.Mode&0o044 == 0
	return nil
}
