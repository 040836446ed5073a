package s3

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"net/url"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/s3"
	"github.com/aws/aws-sdk-go-v2/service/s3/types"

	"github.com/bale/bale/store"
)

// firstKeys returns up to n of the paths in dir, as the server spells them.
func (s *Store) firstKeys(ctx context.Context, dir string, n int32) ([]string, error) {
	page, err := s.listPage(ctx, &s3.ListObjectsV2Input{Prefix: key(below(dir)), Delimiter: aws.String("/"), MaxKeys: &n})
	for _, e := range page.objects {
		page.prefixes = append(page.prefixes, e.Path)
	}
	return page.prefixes, err
}

// List implements store.Store.
func (s *Store) List(ctx context.Context, dir string, emit func([]store.Entry) error) error {
	prefix, exists := below(dir), dir == "/"
	err := s.listAll(ctx, prefix, aws.String("/"), func(page listing) error {
		exists = exists || len(page.objects)+len(page.prefixes) > 0
		entries := page.objects[:0]
		for _, e := range page.objects {
			if e.Path != prefix { // the marker that consoles and S3A make for a directory
				entries = append(entries, child(prefix, e))
			}
		}
		for _, p := range page.prefixes {
			entries = append(entries, child(prefix, store.Entry{Path: strings.TrimSuffix(p, "/"), Type: store.Directory}))
		}
		if len(entries) == 0 {
			return nil
		}
		return emit(entries)
	})
	if err != nil || exists {
		return err
	}
	if _, err := s.head(ctx, prefix, nil); err == nil { // some servers keep an emptied directory for a while
		return nil
	}
	return s.fail("list", dir, fs.ErrNotExist)
}

// child shows a key that no clean path can spell, such as a//b or a/../b, as a special file. Any
// other treatment would either hide it or mistake it for another key.
func child(prefix string, e store.Entry) store.Entry {
	if name := strings.TrimPrefix(e.Path, prefix); name == "" || name == "." || name == ".." {
		e.Path, e.Type = prefix+cmp.Or(strings.Repeat("%2E", len(name)), "%2F"), store.Special
	}
	return e
}

// A listing is one page of keys, each with a slash put in front.
type listing struct {
	objects  []store.Entry
	prefixes []string
	next     *string
}

func (s *Store) listAll(ctx context.Context, prefix string, delimiter *string, emit func(listing) error) error {
	in := &s3.ListObjectsV2Input{Prefix: key(prefix), Delimiter: delimiter}
	for {
		page, err := s.listPage(ctx, in)
		if err == nil {
			err = emit(page)
		}
		if err != nil || page.next == nil {
			return err
		}
		in.ContinuationToken = page.next
	}
}

func (s *Store) listPage(ctx context.Context, in *s3.ListObjectsV2Input) (page listing, err error) {
	in.Bucket, in.EncodingType = &s.bucket, types.EncodingTypeUrl
	out, err := s.client.ListObjectsV2(ctx, in)
	if err != nil {
		return page, s.fail("list", "/"+*in.Prefix, err)
	}
	page.objects = make([]store.Entry, len(out.Contents))
	for i, o := range out.Contents {
		page.objects[i] = newEntry(listedPath(o.Key, out.EncodingType), o.Size, o.ETag, o.LastModified, types.StorageClass(o.StorageClass))
	}
	for _, p := range out.CommonPrefixes {
		page.prefixes = append(page.prefixes, listedPath(p.Prefix, out.EncodingType))
	}
	if aws.ToBool(out.IsTruncated) {
		if page.next = out.NextContinuationToken; aws.ToString(page.next) == aws.ToString(in.ContinuationToken) {
			return page, s.fail("list", "/"+*in.Prefix, errNoProgress)
		}
	}
	return page, nil
}

var errNoProgress = errors.New("the server cut the listing short without saying where it goes on")

func listedPath(key *string, encoding types.EncodingType) string {
	if encoding == types.EncodingTypeUrl {
		if plain, err := url.QueryUnescape(aws.ToString(key)); err == nil {
			return "/" + plain
		}
	}
	return "/" + aws.ToString(key)
}
