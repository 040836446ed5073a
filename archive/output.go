package archive

import (
	"cmp"
	"context"
	"errors"
	"io"
	"path"

	"github.com/bale/bale/commit"
	"github.com/bale/bale/store"
)

// harBlockSize is Hadoop's default for a HAR. Fewer blocks are the point of an archive.
const harBlockSize = 512 << 20

// An output is the files of an archive while it is a draft.
type output struct {
	ctx    context.Context //nolint:containedctx // It lives for one call.
	draft  *commit.Draft
	name   string
	traits store.Traits
	attrs  store.Attrs
	// names are those of files, below the draft. The last marks the archive as whole.
	names   []string
	files   []*commit.File
	closers []io.Closer
}

func newOutput(p *packer) (o *output, err error) {
	o = &output{ctx: p.ctx, name: path.Base(p.dest.Path)}
	if o.traits, err = p.dest.Store.Traits(p.ctx, p.dest.Dir().Path); err != nil {
		return nil, err
	}
	o.attrs.Access = p.survey.access.choose(p.dest.Store == p.survey.root.Store, p.remover != nil)
	if o.traits.User == "" && o.attrs.Access == private { // the store has no permissions
		o.attrs.Access = store.Access{}
	}
	if o.traits.BlockSize > 0 && o.traits.Renames {
		if o.attrs.Replication = p.options.Replication; p.survey.format == HAR {
			o.attrs.BlockSize = max(o.traits.BlockSize, harBlockSize)
		}
		if o.attrs != (store.Attrs{}) {
			o.attrs.Mode = cmp.Or(o.attrs.Mode, 0o644)
		}
	}
	o.draft, err = commit.NewDraft(p.ctx, p.dest.Dir())
	return o, err
}

// closeAbandonedDrafts completes what killed runs began to publish in dir, and discards the rest.
func closeAbandonedDrafts(ctx context.Context, dir store.Location) {
	_ = dir.Store.List(ctx, dir.Path, func(page []store.Entry) error { // dir need not exist, or be readable
		_ = commit.DiscardDrafts(ctx, dir.Store, page) // those of other archives must not stop this one
		return nil
	})
}

// create starts files in the archive's directory. The name "" is the archive itself.
func (o *output) create(names ...string) ([]*commit.File, error) {
	for _, name := range names {
		f, err := o.createOne(name)
		if errors.Is(err, store.ErrOwner) {
			o.attrs.Owner, o.attrs.Group, o.attrs.Extra = "", "", ""
			if o.attrs.Mode&0o004 == 0 {
				o.attrs.Mode = private.Mode
			}
			o.attrs.Mode &^= 0o020 // the group is another one now
			f, err = o.createOne(name)
		}
		if err != nil {
			return nil, err
		}
		o.names, o.files = append(o.names, path.Join(o.name, name)), append(o.files, f)
	}
	return o.files[len(o.files)-len(names) : len(o.files) : len(o.files)], nil
}

func (o *output) createOne(name string) (*commit.File, error) {
	if name != "" && o.attrs.Owner != "" { // so that the owner can delete it
		dir := store.Attrs{Owner: o.attrs.Owner, Group: o.attrs.Group, Mode: 0o755}
		if err := o.draft.Mkdir(o.ctx, o.name, dir); err != nil {
			return nil, err
		}
	}
	return o.draft.Create(o.ctx, path.Join(o.name, name), o.attrs)
}

func (o *output) publish() error {
	if o.traits.Renames || len(o.names) == 1 {
		return o.draft.Publish(o.ctx, o.name)
	}
	return o.draft.PublishInOrder(o.ctx, o.names...)
}

func (o *output) size() (n int64) {
	for _, f := range o.files {
		n += f.Size()
	}
	return n
}

func (o *output) close() error {
	errs := []error{}
	for _, f := range o.files {
		f.Abort()
	}
	for _, c := range o.closers {
		errs = append(errs, c.Close())
	}
	return errors.Join(append(errs, o.draft.Close(o.ctx))...)
}
