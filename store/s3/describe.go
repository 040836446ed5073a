package s3

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"strings"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/s3"
	"github.com/aws/aws-sdk-go-v2/service/s3/types"

	"github.com/bale/bale/store"
)

const (
	// nullVersion is S3's name for content written while versioning was off.
	nullVersion = "null"
	// heldPrefix marks the Version of an entry that is read by version instead of by name.
	heldPrefix = "held:"
)

func heldVersion(e store.Entry) *string {
	if id, ok := strings.CutPrefix(e.Version, heldPrefix); ok {
		return &id
	}
	return nil
}

func newEntry(path string, size *int64, etag *string, modified *time.Time, class types.StorageClass) store.Entry {
	e := store.Entry{Path: path, Size: aws.ToInt64(size), ID: store.ID{ETag: plainETag(etag)}}
	// Listings may have milliseconds, which headers lack.
	e.ModTime = aws.ToTime(modified).Truncate(time.Second)
	e.Extra = settings{class: class}.extra()
	e.Offline = class == types.StorageClassGlacier || class == types.StorageClassDeepArchive
	return e
}

func plainETag(etag *string) string { return strings.Trim(aws.ToString(etag), `"`) }

func quotedETag(e store.Entry) *string { return aws.String(`"` + e.ID.ETag + `"`) }

// An object is the full description of a key.
type object struct {
	store.Entry
	labels
}

func (s *Store) head(ctx context.Context, path string, version *string) (object, error) {
	out, err := s.client.HeadObject(ctx, &s3.HeadObjectInput{Bucket: &s.bucket, Key: key(path), VersionId: version})
	if err == nil && plainETag(out.ETag) == "" && !strings.HasSuffix(path, "/") {
		err = fs.ErrNotExist // a server with real directories has described one
	}
	if err != nil {
		return object{}, s.fail("stat", path, err)
	}
	o, t := describe(path, out)
	if aws.ToInt32(out.TagCount) > 0 {
		t.tags, err = s.tags(ctx, path, version)
		o.Extra = t.extra()
	}
	return o, err
}

// describe returns what the headers of an object say, which is all but its tags.
func describe(path string, out *s3.HeadObjectOutput) (object, settings) {
	o := object{newEntry(path, out.ContentLength, out.ETag, out.LastModified, out.StorageClass), labels{out.Metadata, out.ContentType, out.ContentEncoding}}
	o.Version = cmp.Or(aws.ToString(out.VersionId), nullVersion)
	o.Offline = o.Offline || out.ArchiveStatus != ""
	t := settings{
		class:      cmp.Or(types.StorageClass(out.Metadata[metaClass]), out.StorageClass),
		encryption: out.ServerSideEncryption,
		kmsKey:     aws.ToString(out.SSEKMSKeyId),
		bucketKey:  aws.ToBool(out.BucketKeyEnabled),
	}
	o.Extra = t.extra()
	return o, t
}

// Stat implements store.Store.
func (s *Store) Stat(ctx context.Context, path string) (store.Entry, error) {
	dir := store.Entry{Path: path, Type: store.Directory}
	if path == "/" {
		return dir, nil
	}
	o, err := s.head(ctx, path, nil)
	// A policy may allow a/* but not a; and a refused listing, unlike a refused HEAD, says why.
	if !isMissing(err) && !errors.Is(err, fs.ErrPermission) {
		return o.Entry, err
	}
	switch keys, listErr := s.firstKeys(ctx, path, 1); {
	case listErr != nil:
		return store.Entry{}, listErr
	case len(keys) == 0:
		return store.Entry{}, err
	}
	return dir, nil
}
