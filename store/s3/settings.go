package s3

import (
	"context"
	"crypto/rand"
	"net/url"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/s3"
	"github.com/aws/aws-sdk-go-v2/service/s3/types"

	"github.com/bale/bale/store"
)

// settings are what an output inherits from its inputs. They travel in store.Access.Extra.
type settings struct {
	class      types.StorageClass // empty for STANDARD
	encryption types.ServerSideEncryption
	kmsKey     string
	bucketKey  bool
	tags       string // as a query string
}

// The user metadata that bale writes.
const (
	// metaWrite tells one write from any other, when its reply is lost.
	metaWrite = "bale-write"
	// metaClass is the class that a staged object takes when it is published. Until then it is
	// STANDARD, because the colder classes bill a month or more for an object that lives a minute.
	metaClass = "bale-class"
)

const extraPrefix = "s3:"

func (t settings) extra() string {
	if t.class == types.StorageClassStandard {
		t.class = ""
	}
	if t == (settings{}) {
		return ""
	}
	values := url.Values{"class": {string(t.class)}, "sse": {string(t.encryption)}, "key": {t.kmsKey}, "tags": {t.tags}}
	if t.bucketKey {
		values.Set("bucketkey", "1")
	}
	return extraPrefix + values.Encode()
}

// parseSettings ignores what another kind of store has put in extra.
func parseSettings(extra string) settings {
	query, ok := strings.CutPrefix(extra, extraPrefix)
	if !ok {
		return settings{}
	}
	values, _ := url.ParseQuery(query)
	return settings{
		types.StorageClass(values.Get("class")), types.ServerSideEncryption(values.Get("sse")),
		values.Get("key"), values.Has("bucketkey"), values.Get("tags"),
	}
}

// labels are the headers that a copy keeps but that say nothing about access.
type labels struct {
	metadata                     map[string]string
	contentType, contentEncoding *string
}

func (l labels) writeID() string { return l.metadata[metaWrite] }

// A write is one attempt to make an object, by whichever call.
type write struct {
	settings
	labels
	path      string
	overwrite bool
	hash      *[16]byte // what a copy must hold, if the caller knows
}

func newWrite(path string, t settings) write {
	w := write{settings: t, path: path, metadata: map[string]string{metaWrite: rand.Text()}}
	if t.class != "" && (isState(path) || strings.Contains(path, "/"+store.StateDir+"-")) {
		w.metadata[metaClass], w.class = string(t.class), ""
	}
	return w
}

// copyTo returns the write of a copy of o. It keeps o's id, by which an interrupted move knows it.
func (o object) copyTo(path string) write {
	w := newWrite(path, parseSettings(o.Extra))
	w.contentType, w.contentEncoding = o.contentType, o.contentEncoding
	for name, value := range o.metadata {
		if name != metaClass {
			w.metadata[name] = value
		}
	}
	return w
}

func (w write) ifNoneMatch() *string {
	if w.overwrite {
		return nil
	}
	return aws.String("*")
}

func (s *Store) tags(ctx context.Context, path string, version *string) (string, error) {
	out, err := s.client.GetObjectTagging(ctx, &s3.GetObjectTaggingInput{Bucket: &s.bucket, Key: key(path), VersionId: version})
	if err != nil {
		return "", s.fail("get the tags of", path, err)
	}
	values := url.Values{}
	for _, tag := range out.TagSet {
		values.Set(aws.ToString(tag.Key), aws.ToString(tag.Value))
	}
	return strings.ReplaceAll(values.Encode(), "+", "%20"), nil
}

// optional returns nil for a zero value, which the SDK then leaves out of the request.
func optional[T comparable](value T) *T {
	var zero T
	if value == zero {
		return nil
	}
	return &value
}
