package s3

import (
	"context"
	"errors"
	"io/fs"
	"slices"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/s3"
	"github.com/aws/aws-sdk-go-v2/service/s3/types"
	"github.com/aws/smithy-go"

	"github.com/bale/bale/internal/pipeline"
	"github.com/bale/bale/store"
)

// Remove implements store.Store.
func (s *Store) Remove(ctx context.Context, path string) error {
	_, err := s.head(ctx, path, nil)
	switch {
	case isMissing(err):
		return s.removeDir(ctx, path)
	case err == nil && isRecord(path):
		err = s.abortRecorded(ctx, path)
	}
	if err != nil {
		return err
	}
	return s.erase(ctx, path)
}

// removeDir deletes the marker of an empty directory. bale makes none, but some servers show one
// for each directory that has had a file.
func (s *Store) removeDir(ctx context.Context, dir string) error {
	keys, err := s.firstKeys(ctx, dir, 2)
	if err != nil {
		return err
	}
	if slices.ContainsFunc(keys, func(k string) bool { return k != below(dir) }) {
		return s.fail("remove", dir, fs.ErrExist)
	}
	marker, err := s.head(ctx, below(dir), nil)
	if isMissing(err) {
		return nil
	} else if err != nil {
		return err
	}
	return s.fail("remove", dir, s.eraseOnly(ctx, marker.Entry))
}

// eraseOnly deletes an object that has no other version, which saves listing them.
func (s *Store) eraseOnly(ctx context.Context, e store.Entry) error {
	d := deletion{path: e.Path}
	if state, err := s.versioningState(ctx); err != nil {
		return err
	} else if state != "" {
		d.version = e.Version
	}
	return s.deleteOne(ctx, d)
}

// removeDirs removes the directories of a tree that has no files, or fails with fs.ErrNotExist.
func (s *Store) removeDirs(ctx context.Context, dir string) error {
	children, err := store.ReadDir(ctx, s, dir)
	if err != nil {
		return err
	}
	for _, e := range children {
		if e.Type == store.Directory {
			if err := s.removeDirs(ctx, e.Path); err != nil && !isMissing(err) {
				return err
			}
		}
	}
	if err := s.removeDir(ctx, dir); !errors.Is(err, fs.ErrExist) {
		return err
	}
	return nil
}

// erase deletes bale's own objects with their versions, the visible one last, so that an older
// one never shows. What a delete marker hides is somebody else's past, and stays.
func (s *Store) erase(ctx context.Context, paths ...string) error {
	state, err := s.versioningState(ctx)
	if err != nil {
		return err
	}
	var older, visible []deletion
	if state == "" {
		for _, p := range paths {
			visible = append(visible, deletion{path: p})
		}
		return s.delete(ctx, visible).First()
	}
	for p, h := range s.survey(ctx, paths) {
		if h.err != nil {
			return h.err
		}
		for i, v := range h.versions {
			aboveMarkers := !slices.ContainsFunc(h.markers, func(m marker) bool { return !m.at.Before(v.ModTime) })
			switch {
			case !h.live:
			case i == 0:
				visible = append(visible, deletion{path: p, version: v.Version})
			case aboveMarkers:
				older = append(older, deletion{path: p, version: v.Version})
			}
		}
	}
	if err := s.delete(ctx, older).First(); err != nil {
		return err
	}
	return s.delete(ctx, visible).First()
}

// A deletion names a version to destroy, or else a key to delete, perhaps on condition of its ETag.
type deletion struct {
	path, version string
	etag          *string
}

// delete deletes in batches and tries again the keys for which the server reports passing trouble.
func (s *Store) delete(ctx context.Context, all []deletion) store.Errors {
	errs := make(store.Errors, len(all))
	// Servers work through a batch key by key, so several smaller ones finish sooner.
	size := min(max(len(all)/16, 100), pageSize)
	pipeline.For((len(all)+size-1)/size, 16, func(batch int) {
		var pending []int
		for i := batch * size; i < min((batch+1)*size, len(all)); i++ {
			if strings.ContainsFunc(all[i].path, breaksXML) {
				errs[i] = s.deleteOne(ctx, all[i])
			} else {
				pending = append(pending, i)
			}
		}
		for attempt := 1; len(pending) > 0; attempt++ {
			if pending = s.deleteBatch(ctx, all, pending, errs); len(pending) > 0 && (attempt == attempts || pause(ctx, attempt) != nil) {
				break
			}
		}
	})
	for i, err := range errs {
		switch c := code(err); {
		case err == nil:
		case all[i].etag == nil && (c == "NoSuchKey" || c == "NoSuchVersion"):
			errs[i] = nil
		case refused(err), c != "" && status(err) == 0:
			errs[i] = s.fail("delete", all[i].path, err)
		default:
			errs[i] = s.unknown("delete", all[i].path, err)
		}
	}
	if errs.First() == nil {
		return nil
	}
	return errs
}

// breaksXML reports whether a request body could not carry r, and so would name another key.
func breaksXML(r rune) bool { return r < ' ' || r >= 0xFFFD && r <= 0xFFFF }

func (s *Store) deleteOne(ctx context.Context, d deletion) error {
	_, err := s.client.DeleteObject(ctx, &s3.DeleteObjectInput{Bucket: &s.bucket, Key: key(d.path), VersionId: optional(d.version), IfMatch: d.etag})
	return err
}

// deleteBatch sets errs[i] for each i in pending, and returns those that are worth another try.
func (s *Store) deleteBatch(ctx context.Context, all []deletion, pending []int, errs store.Errors) (again []int) {
	objects := make([]types.ObjectIdentifier, len(pending))
	for n, i := range pending {
		objects[n] = types.ObjectIdentifier{Key: key(all[i].path), VersionId: optional(all[i].version), ETag: all[i].etag}
	}
	out, err := s.client.DeleteObjects(ctx, &s3.DeleteObjectsInput{Bucket: &s.bucket, Delete: &types.Delete{Objects: objects, Quiet: aws.Bool(true)}})
	failures := map[string]error{}
	if err == nil {
		for _, e := range out.Errors {
			failures["/"+aws.ToString(e.Key)] = &smithy.GenericAPIError{Code: aws.ToString(e.Code), Message: aws.ToString(e.Message)}
		}
	}
	for _, i := range pending {
		if errs[i] = err; err == nil {
			errs[i] = failures[all[i].path]
		}
		switch code(failures[all[i].path]) {
		case "InternalError", "SlowDown", "ServiceUnavailable", "OperationAborted", "ConditionalRequestConflict":
			again = append(again, i)
		}
	}
	return again
}
