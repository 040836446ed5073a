package s3

import (
	"context"
	"io"
	"net/http"
	"strconv"
	"strings"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/aws/middleware"
	v4 "github.com/aws/aws-sdk-go-v2/aws/signer/v4"
	"github.com/aws/aws-sdk-go-v2/service/s3"
	"github.com/aws/aws-sdk-go-v2/service/s3/types"
	"github.com/aws/smithy-go/encoding/httpbinding"
	smithyhttp "github.com/aws/smithy-go/transport/http"
)

// A route is how the SDK has addressed and signed a request for an object of the bucket. Following
// it costs a third of the processor time of the SDK's own way, which works it all out anew for each
// request. The zero route is one that cannot be followed.
type route struct {
	base, region, agent string
	credentials         aws.CredentialsProvider
	client              s3.HTTPClient
	signer              *v4.Signer
}

// emptyPayload is the SHA-256 of no bytes.
const emptyPayload = "e3b0c44298fc1c149afbf4c8996fb92427ae41e4649b934ca495991b7852b855"

// getObject is GetObject. It asks for a whole object directly if it can, and leaves every other
// request and every failure to the SDK, with its retries and its errors.
func (s *Store) getObject(ctx context.Context, in *s3.GetObjectInput) (*s3.GetObjectOutput, error) {
	known, whole := s.route.Load(), in.Range == nil && in.VersionId == nil
	if whole && known != nil && known.base != "" {
		if reply, err := known.get(ctx, *in.Key); err == nil {
			if reply.StatusCode == http.StatusOK {
				return outputOf(reply), nil
			}
			_, _ = io.CopyN(io.Discard, reply.Body, 4<<10) // so that the connection can be used again
			_ = reply.Body.Close()
			if code := reply.StatusCode; code < 500 && code != http.StatusNotFound && code != http.StatusTooManyRequests {
				s.route.Store(new(route)) // the SDK may know better, as it does of a clock that is off
			}
		}
	}
	out, err := s.client.GetObject(ctx, in)
	if whole && known == nil && err == nil {
		s.route.CompareAndSwap(nil, s.routeOf(out, *in.Key))
	}
	return out, err
}

// routeOf returns the route by which the SDK has got an object.
func (s *Store) routeOf(out *s3.GetObjectOutput, key string) *route {
	reply, ok := middleware.GetRawResponse(out.ResultMetadata).(*smithyhttp.Response)
	if !ok || reply.Request == nil || reply.Request.Response != nil { // the last follows a redirect
		return new(route)
	}
	sent := reply.Request
	prefix, endsInKey := strings.CutSuffix(sent.URL.EscapedPath(), httpbinding.EscapePath(key, false))
	// Access points, Outposts and directory buckets are signed in other ways.
	scope, plain := strings.CutPrefix(sent.Header.Get("Authorization"), "AWS4-HMAC-SHA256 ")
	scope, _, forS3 := strings.Cut(scope, "/s3/aws4_request")
	if !endsInKey || !plain || !forS3 {
		return new(route)
	}
	options := s.client.Options()
	return &route{
		base: sent.URL.Scheme + "://" + sent.URL.Host + prefix, region: scope[strings.LastIndex(scope, "/")+1:], agent: sent.UserAgent(),
		credentials: options.Credentials, client: options.HTTPClient,
		signer: v4.NewSigner(func(o *v4.SignerOptions) { o.DisableURIPathEscaping = true }),
	}
}

func (r *route) get(ctx context.Context, key string) (*http.Response, error) {
	credentials, err := r.credentials.Retrieve(ctx)
	if err != nil {
		return nil, err
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, r.base+httpbinding.EscapePath(key, false), nil)
	if err != nil {
		return nil, err
	}
	request.Header.Set("X-Amz-Content-Sha256", emptyPayload)
	if err := r.signer.SignHTTP(ctx, credentials, request, emptyPayload, "s3", r.region, time.Now()); err != nil {
		return nil, err
	}
	request.Header.Set("User-Agent", r.agent)
	request.Header.Set("Accept-Encoding", "identity") // or net/http would unpack an object that is labelled as gzip
	return r.client.Do(request)
}

// outputOf fills in the fields that a reader looks at.
func outputOf(reply *http.Response) *s3.GetObjectOutput {
	header := reply.Header.Get
	out := &s3.GetObjectOutput{
		Body: reply.Body, ETag: optional(header("Etag")), VersionId: optional(header("X-Amz-Version-Id")),
		StorageClass:         types.StorageClass(header("X-Amz-Storage-Class")),
		ServerSideEncryption: types.ServerSideEncryption(header("X-Amz-Server-Side-Encryption")),
		SSEKMSKeyId:          optional(header("X-Amz-Server-Side-Encryption-Aws-Kms-Key-Id")),
		BucketKeyEnabled:     optional(strings.EqualFold(header("X-Amz-Server-Side-Encryption-Bucket-Key-Enabled"), "true")),
	}
	if reply.ContentLength >= 0 {
		out.ContentLength = &reply.ContentLength
	}
	if modified, err := http.ParseTime(header("Last-Modified")); err == nil {
		out.LastModified = &modified
	}
	if tags, _ := strconv.ParseInt(header("X-Amz-Tagging-Count"), 10, 32); tags > 0 {
		out.TagCount = aws.Int32(int32(tags))
	}
	if class := header("X-Amz-Meta-" + metaClass); class != "" {
		out.Metadata = map[string]string{metaClass: class}
	}
	return out
}
