package s3

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"net/url"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/s3"
	"github.com/aws/aws-sdk-go-v2/service/s3/types"

	"github.com/bale/bale/store"
)

// copyPartSize keeps each request short, and the copying of one object parallel.
const copyPartSize = 64 << 20

// copyObject copies in one request if it can. Otherwise it records its upload in dir.
func (s *Store) copyObject(ctx context.Context, source store.Entry, w write, dir string) error {
	if source.Size > 4*copyPartSize || s.mustRelay(w) {
		recordPath, err := s.copyInParts(ctx, source, w, dir)
		if err != nil {
			return err
		}
		return s.erase(ctx, recordPath)
	}
	return s.verified(ctx, source, w, func() error { return s.copyAtOnce(ctx, source, w) })
}

func (s *Store) copyAtOnce(ctx context.Context, source store.Entry, w write) error {
	_, err := s.client.CopyObject(ctx, &s3.CopyObjectInput{
		Bucket: &s.bucket, Key: key(w.path), CopySource: s.copySource(source),
		IfNoneMatch: w.ifNoneMatch(), Metadata: w.metadata, MetadataDirective: types.MetadataDirectiveReplace,
		ContentType: w.contentType, ContentEncoding: w.contentEncoding,
		StorageClass: w.class, ServerSideEncryption: w.encryption, SSEKMSKeyId: optional(w.kmsKey), BucketKeyEnabled: optional(w.bucketKey),
	})
	if err = s.outcome(ctx, w, err, refused(err)); err != nil {
		if _, headErr := s.head(ctx, source.Path, heldVersion(source)); isMissing(headErr) {
			return headErr
		}
	}
	return err
}

// copyInParts copies with a multipart upload, which, unlike CopyObject, another process can stop.
// The source is read only after the upload is recorded in dir. So whoever deletes the source and
// then finds no record knows that no copy can follow. It returns the record's path.
func (s *Store) copyInParts(ctx context.Context, source store.Entry, w write, dir string) (string, error) {
	u, err := s.startUpload(ctx, w, dir)
	if err != nil {
		return "", err
	}
	if err = s.verified(ctx, source, w, func() error { return u.copyFrom(ctx, source) }); err != nil {
		u.abandon(ctx)
	}
	return u.recordPath, err
}

func (u *upload) copyFrom(ctx context.Context, source store.Entry) error {
	s, w := u.store, u.write
	size, jobs, copyPart := int64(copyPartSize), 16, u.copyPart
	if s.mustRelay(w) {
		size, jobs, copyPart = firstPartSize, partsAtOnce, u.relayPart
	}
	size = max(size, source.Size/10_000+1)
	parts := make([]types.CompletedPart, max((source.Size+size-1)/size, 1))
	err := store.Each(len(parts), jobs, func(i int) (err error) {
		start := int64(i) * size
		parts[i], err = copyPart(ctx, int32(i+1), source, start, min(start+size, source.Size))
		return err
	}).First()
	if err == nil {
		err = s.confirmLock(ctx, source.Path)
	}
	if err == nil {
		err = s.confirmFree(ctx, w)
	}
	if err != nil {
		return err
	}
	return u.complete(ctx, parts)
}

// mustRelay reports whether a copy has to pass through this process. Not every compatible server
// copies an encrypted object correctly: SeaweedFS 4.18 garbles it.
func (s *Store) mustRelay(w write) bool { return w.encryption != "" && s.compatible }

func (u *upload) copyPart(ctx context.Context, number int32, source store.Entry, start, end int64) (types.CompletedPart, error) {
	s := u.store
	in := &s3.UploadPartCopyInput{Bucket: &s.bucket, Key: &u.Key, UploadId: &u.ID, PartNumber: &number, CopySource: s.copySource(source)}
	if end-start < source.Size {
		in.CopySourceRange = aws.String(fmt.Sprintf("bytes=%d-%d", start, end-1))
	}
	out, err := s.client.UploadPartCopy(ctx, in)
	if err == nil && out.CopyPartResult == nil {
		err = errors.New("the server's reply was empty")
	}
	if err != nil {
		return types.CompletedPart{}, s.copyFailure(ctx, source, err)
	}
	return types.CompletedPart{PartNumber: &number, ETag: out.CopyPartResult.ETag}, nil
}

func (u *upload) relayPart(ctx context.Context, number int32, source store.Entry, start, end int64) (types.CompletedPart, error) {
	f, content := &file{ctx: ctx, store: u.store, entry: source}, make([]byte, end-start)
	defer f.Close()
	if _, err := f.ReadAt(content, start); err != nil {
		return types.CompletedPart{}, err
	}
	return u.sendPart(ctx, number, content)
}

// copyFailure tells a vanished source, for which servers have no one code, from other failures.
func (s *Store) copyFailure(ctx context.Context, source store.Entry, err error) error {
	if _, headErr := s.head(ctx, source.Path, heldVersion(source)); isMissing(headErr) {
		return headErr
	}
	return s.fail("copy", source.Path, err)
}

// confirmFree guards against a server that ignores If-None-Match.
func (s *Store) confirmFree(ctx context.Context, w write) error {
	if w.overwrite {
		return nil
	}
	_, err := s.head(ctx, w.path, nil)
	switch {
	case err == nil:
		return s.fail("write", w.path, fs.ErrExist)
	case isMissing(err):
		return nil
	}
	return err
}

func (s *Store) copySource(e store.Entry) *string {
	source := strings.NewReplacer("%2F", "/", "+", "%20").Replace(url.QueryEscape(s.bucket + e.Path))
	if version := heldVersion(e); version != nil {
		source += "?versionId=" + url.QueryEscape(*version)
	}
	return &source
}
