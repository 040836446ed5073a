package scan

import (
	"context"
	"errors"
	"io/fs"
	"time"

	"github.com/bale/bale/codec"
	"github.com/bale/bale/format/text"
	"github.com/bale/bale/internal/storefile"
	"github.com/bale/bale/store"
)

// findTrouble notes what is wrong with a file's compression, and reports whether it can be split.
// Like Hadoop, it goes by the suffix.
func (c *census) findTrouble(ctx context.Context, f *store.Entry, block int64) (splittable bool) {
	found := func(kind Kind, detail string, command []string) {
		c.cases = append(c.cases, kindCase{kind, Case{c.place.dir.Store.URL(f.Path), f.Size, detail, command}})
	}
	dir := c.place.dir
	switch used := codec.BySuffix(f.Name()); {
	case used == codec.Lzop:
		command := []string{"bale", "index", dir.String()}
		switch err := c.checkIndex(ctx, f); {
		case err == nil:
			return true
		case errors.Is(err, errNoIndex) && f.Size <= block:
			found(BadIndex, "no index, which a file within one block can do without", nil)
		default:
			found(BadIndex, err.Error(), command)
			c.advice.index = command
		}
		return false
	case used == codec.None:
		if text.NamesRecords(f.Name()) && !c.rules.Small(f.Size) {
			found(Uncompressed, "uncompressed text", c.compactCommand(dir, "--codec", codec.Zstd.Name()))
		}
		return true
	case used.Splittable():
		return true
	case f.Size > block:
		found(Unsplittable, "one task must read all of this "+used.Name()+" file", c.compactCommand(dir, "--codec", used.Name()))
	}
	return false
}

var (
	errNoIndex  = errors.New("no index, so one task must read it all")
	errOldIndex = errors.New("its index is older than it is, or has an impossible size")
)

// indexLead allows for a writer that publishes the index just before its file.
const indexLead = 10 * time.Minute

// checkIndex judges an lzop file's index by its size and time, or in a deep scan by its content.
func (c *census) checkIndex(ctx context.Context, f *store.Entry) error {
	s, name := c.place.dir.Store, f.Path+codec.IndexSuffix
	index, listed := c.indexes[name]
	var err error
	switch {
	case listed:
	case c.partial:
		index, err = s.Stat(ctx, name)
	default:
		err = fs.ErrNotExist
	}
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return errNoIndex
	case err != nil:
		return err
	case index.Size%8 != 0 || index.Size > codec.MaxIndexSize(f.Size):
		return errOldIndex
	case c.opts.Deep && !f.Offline:
		return parseIndex(ctx, s, *f, index)
	case index.ModTime.Before(f.ModTime.Add(-indexLead)):
		return errOldIndex
	}
	return nil
}

func parseIndex(ctx context.Context, s store.Reader, e, index store.Entry) error {
	file, err := s.Open(ctx, e)
	if err != nil {
		return err
	}
	defer file.Close()
	const readers = 8
	_, err = storefile.ReadIndex(ctx, s, storefile.Content(ctx, e, file), index, readers)
	return err
}
