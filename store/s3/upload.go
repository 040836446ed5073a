package s3

import (
	"bytes"
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"io/fs"
	"net/http"
	"path"
	"strings"
	"time"

	"github.com/aws/aws-sdk-go-v2/service/s3"
	"github.com/aws/aws-sdk-go-v2/service/s3/types"
)

// put makes an object in one request.
func (s *Store) put(ctx context.Context, w write, content []byte) error {
	_, err := s.client.PutObject(ctx, &s3.PutObjectInput{
		Bucket: &s.bucket, Key: key(w.path), Body: bytes.NewReader(content), IfNoneMatch: w.ifNoneMatch(), Metadata: w.metadata,
		StorageClass: w.class, ServerSideEncryption: w.encryption, SSEKMSKeyId: optional(w.kmsKey),
		BucketKeyEnabled: optional(w.bucketKey), Tagging: optional(w.tags),
	})
	return s.outcome(ctx, w, err, refused(err))
}

// outcome finds out what a failed write did: when a reply is lost, the retry meets the object that
// the first try made. over is set if the write can no longer take effect.
func (s *Store) outcome(ctx context.Context, w write, err error, over bool) error {
	if err == nil {
		return nil
	}
	ctx, cancel := afterwards(ctx)
	defer cancel()
	o, headErr := s.head(ctx, w.path, nil)
	switch {
	case headErr == nil && o.writeID() == w.writeID():
		return nil
	case headErr == nil && !w.overwrite, isMissing(headErr) && status(err) == http.StatusPreconditionFailed:
		return s.fail("write", w.path, fs.ErrExist)
	case over && (headErr == nil || isMissing(headErr)), status(err) == http.StatusForbidden && errors.Is(headErr, fs.ErrPermission):
		return s.fail("write", w.path, err)
	}
	return s.unknown("write", w.path, err)
}

// afterwards returns a context for a few requests that tidy up, which must happen even after an interrupt.
func afterwards(ctx context.Context) (context.Context, context.CancelFunc) {
	return context.WithTimeout(context.WithoutCancel(ctx), time.Minute)
}

// recordPrefix starts the name of an object that records a multipart upload under way, so that
// whoever moves or removes its directory can abort the upload. It sorts before bale's other names:
// a listing that has missed a record then sees what the upload made.
const recordPrefix = "_.upload."

func isRecord(p string) bool { return strings.HasPrefix(path.Base(p), recordPrefix) }

// A record identifies a multipart upload.
type record struct {
	Key string `json:"key"`
	ID  string `json:"upload"`
}

// An upload is a multipart upload and its record.
type upload struct {
	record
	store      *Store
	write      write
	recordPath string
}

// startUpload begins w and records it in dir.
func (s *Store) startUpload(ctx context.Context, w write, dir string) (*upload, error) {
	out, err := s.client.CreateMultipartUpload(ctx, &s3.CreateMultipartUploadInput{
		Bucket: &s.bucket, Key: key(w.path), Metadata: w.metadata, ContentType: w.contentType, ContentEncoding: w.contentEncoding,
		StorageClass: w.class, ServerSideEncryption: w.encryption, SSEKMSKeyId: optional(w.kmsKey),
		BucketKeyEnabled: optional(w.bucketKey), Tagging: optional(w.tags),
	})
	if err == nil && out.UploadId == nil {
		err = errors.New("the server gave the upload no id")
	}
	if err != nil {
		return nil, s.fail("write", w.path, err)
	}
	u := &upload{record{*key(w.path), *out.UploadId}, s, w, path.Join(dir, recordPrefix+rand.Text())}
	content, _ := json.Marshal(u.record) // strings cannot fail
	encrypted := w.settings
	encrypted.class, encrypted.tags = "", ""
	if err := s.put(ctx, newWrite(u.recordPath, encrypted), content); err != nil {
		u.abandon(ctx)
		return nil, err
	}
	return u, nil
}

func (u *upload) sendPart(ctx context.Context, number int32, content []byte) (types.CompletedPart, error) {
	out, err := u.store.client.UploadPart(ctx, &s3.UploadPartInput{
		Bucket: &u.store.bucket, Key: &u.Key, UploadId: &u.ID, PartNumber: &number, Body: bytes.NewReader(content),
	})
	if err != nil {
		return types.CompletedPart{}, u.store.fail("write", u.write.path, err)
	}
	return types.CompletedPart{PartNumber: &number, ETag: out.ETag}, nil
}

// complete makes the object. The record stays, for the caller to remove.
func (u *upload) complete(ctx context.Context, parts []types.CompletedPart) error {
	s := u.store
	_, err := s.client.CompleteMultipartUpload(ctx, &s3.CompleteMultipartUploadInput{
		Bucket: &s.bucket, Key: &u.Key, UploadId: &u.ID, IfNoneMatch: u.write.ifNoneMatch(),
		MultipartUpload: &types.CompletedMultipartUpload{Parts: parts},
	})
	if err == nil {
		return nil
	}
	ctx, cancel := afterwards(ctx)
	defer cancel()
	return s.outcome(ctx, u.write, err, s.abort(ctx, u.record) == nil)
}

// abandon aborts the upload. If it cannot, the record stays for whoever clears the directory.
func (u *upload) abandon(ctx context.Context) {
	ctx, cancel := afterwards(ctx)
	defer cancel()
	if u.store.abort(ctx, u.record) == nil {
		_ = u.store.erase(ctx, u.recordPath)
	}
}

// abort makes sure that an upload cannot be completed from now on.
func (s *Store) abort(ctx context.Context, r record) error {
	_, err := s.client.AbortMultipartUpload(ctx, &s3.AbortMultipartUploadInput{Bucket: &s.bucket, Key: &r.Key, UploadId: &r.ID})
	if status(err) == http.StatusNotFound {
		return nil
	}
	return s.fail("abort the upload of", "/"+r.Key, err)
}

// abortRecorded aborts the upload that the object at path records.
func (s *Store) abortRecorded(ctx context.Context, path string) error {
	content, _, err := s.readAll(ctx, path)
	if err != nil && !isMissing(err) {
		return err
	}
	var r record
	if json.Unmarshal(content, &r) != nil || r.Key == "" || r.ID == "" {
		return nil
	}
	return s.abort(ctx, r)
}
