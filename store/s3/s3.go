// Package s3 is the store for Amazon S3 and compatible servers. The path /a/b is the key a/b.
//
// S3 has no rename, so the operations of package store are built from other parts:
//
//	Publish   a multipart copy, recorded beside its source and completed with If-None-Match and read back
//	MoveDir   aborts the recorded uploads, copies and deletes, until a listing is empty
//	Retire    batched deletes on condition of the ETag; a versioned bucket keeps the version
//	Restore   deletes the delete marker
//	Lock      an object that its holder rewrites with If-Match
package s3

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"math/rand/v2"
	"net"
	"net/http"
	"os"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/aws/ratelimit"
	"github.com/aws/aws-sdk-go-v2/aws/retry"
	awshttp "github.com/aws/aws-sdk-go-v2/aws/transport/http"
	"github.com/aws/aws-sdk-go-v2/config"
	"github.com/aws/aws-sdk-go-v2/service/s3"
	"github.com/aws/aws-sdk-go-v2/service/s3/types"
	"github.com/aws/smithy-go"
	"github.com/aws/smithy-go/logging"

	"github.com/bale/bale/store"
)

// Options are the settings that the AWS configuration does not hold. The zero value is usable.
type Options struct {
	// Scheme is how URLs are spelled: "s3", the default, or "s3a".
	Scheme string
	// Endpoint, if set, takes the place of AWS_ENDPOINT_URL.
	Endpoint string
	// LockTTL is how long a lock outlives a silent holder; a minute by default.
	LockTTL time.Duration
}

// A Store is one bucket.
type Store struct {
	client     *s3.Client
	bucket     string
	options    Options
	compatible bool        // the server is not Amazon's
	reached    atomic.Bool // the server has answered
	locks      takenLocks

	route  atomic.Pointer[route] // nil until an object has been read
	recent recent

	mu         sync.Mutex
	versioning *types.BucketVersioningStatus

	vetting sync.Mutex
	vetted  bool
	unfit   error // why this server cannot be trusted with a commit
}

var _ store.Store = (*Store)(nil)

const (
	parallel = 64 // requests at once
	attempts = 10 // for one request, which takes about half a minute of back-off
)

// Open connects to a bucket, with the AWS SDK's usual configuration.
func Open(ctx context.Context, bucket string, options Options) (*Store, error) {
	options.Scheme = cmp.Or(options.Scheme, "s3")
	if bucket == "" || strings.ContainsAny(bucket, ":@") {
		// The name is not repeated, since it may hold a secret.
		return nil, fmt.Errorf("an S3 path is %s://BUCKET/KEY; credentials belong in the AWS configuration, and a server in AWS_ENDPOINT_URL", options.Scheme)
	}
	s := &Store{bucket: bucket, options: options}
	cfg, err := config.LoadDefaultConfig(ctx, config.WithDefaultRegion("us-east-1"),
		config.WithHTTPClient(httpClient()), config.WithLogger(logging.Nop{}))
	if err == nil {
		_, err = cfg.Credentials.Retrieve(ctx)
	}
	if err != nil {
		return nil, fmt.Errorf("%s: no usable AWS credentials; set AWS_PROFILE, or AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY: %w", s.URL("/"), err)
	}
	s.client = s3.NewFromConfig(cfg, s.configure)
	if err := s.findBucket(ctx); err != nil {
		return nil, err
	}
	return s, nil
}

func httpClient() *awshttp.BuildableClient {
	return awshttp.NewBuildableClient().
		WithDialerOptions(func(d *net.Dialer) { d.Timeout = 5 * time.Second }).
		WithTransportOptions(func(t *http.Transport) {
			t.MaxIdleConns, t.MaxIdleConnsPerHost = 4*parallel, 4*parallel
			t.ReadBufferSize = 32 << 10 // a small object and its headers in one read
		}).
		WithReadTimeout(2 * time.Minute)
}

func (s *Store) configure(o *s3.Options) {
	if s.options.Endpoint != "" {
		o.BaseEndpoint = &s.options.Endpoint
	}
	s.compatible = o.BaseEndpoint != nil && !strings.Contains(*o.BaseEndpoint, ".amazonaws.com")
	o.UsePathStyle = s.compatible && os.Getenv("BALE_S3_PATH_STYLE") != "false"
	// bale reads back what it writes, and not every server knows the optional checksums.
	o.RequestChecksumCalculation = aws.RequestChecksumCalculationWhenRequired
	o.ResponseChecksumValidation = aws.ResponseChecksumValidationWhenRequired
	o.ContinueHeaderThresholdBytes = -1
	o.Retryer = retry.NewStandard(func(r *retry.StandardOptions) {
		r.MaxAttempts = attempts
		r.RateLimiter = ratelimit.None // a throttled batch job should wait, not give up
		r.Backoff = retry.BackoffDelayerFunc(func(attempt int, _ error) (time.Duration, error) { return backoff(attempt), nil })
		r.Retryables = append([]retry.IsErrorRetryable{retry.IsErrorRetryableFunc(s.retryable)}, r.Retryables...)
	})
}

// retryable adds to the SDK's rules. An address that has never answered is taken to be wrong.
func (s *Store) retryable(err error) aws.Ternary {
	switch {
	case status(err) == 0 && !s.reached.Load():
		return aws.FalseTernary
	case code(err) == "ConditionalRequestConflict", status(err) == http.StatusTooManyRequests,
		status(err) == http.StatusOK && cutShort(err):
		return aws.TrueTernary
	}
	return aws.UnknownTernary
}

// cutShort reports a reply that broke off. Before its first element the SDK passes the bare error on.
func cutShort(err error) bool {
	return errors.As(err, new(*smithy.DeserializationError)) || errors.Is(err, io.ErrUnexpectedEOF)
}

func backoff(attempt int) time.Duration {
	limit := min(50*time.Millisecond<<min(attempt, 10), 15*time.Second)
	return limit/2 + rand.N(limit/2)
}

func pause(ctx context.Context, attempt int) error {
	select {
	case <-ctx.Done():
		return ctx.Err()
	case <-time.After(backoff(attempt)):
		return nil
	}
}

// findBucket checks the address and follows the bucket to its region. A refusal is no failure,
// since a policy may allow one prefix only.
func (s *Store) findBucket(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, 10*time.Second)
	defer cancel()
	_, err := s.client.HeadBucket(ctx, &s3.HeadBucketInput{Bucket: &s.bucket})
	s.reached.Store(true)
	if err == nil {
		return nil
	}
	switch reply := response(err); {
	case reply == nil:
		return fmt.Errorf("%s: cannot reach the server; check AWS_ENDPOINT_URL, AWS_REGION and the network: %w", s.URL("/"), cause(err))
	case reply.StatusCode == http.StatusNotFound:
		return fmt.Errorf("%s: there is no such bucket: %w", s.URL("/"), fs.ErrNotExist)
	case reply.Header.Get("X-Amz-Bucket-Region") != "":
		s.client = s3.New(s.client.Options(), func(o *s3.Options) { o.Region = reply.Header.Get("X-Amz-Bucket-Region") })
	}
	return nil
}

// URL implements store.Store.
func (s *Store) URL(path string) string { return s.options.Scheme + "://" + s.bucket + path }

// Traits implements store.Store.
func (s *Store) Traits(ctx context.Context, _ string) (store.Traits, error) {
	state, err := s.versioningState(ctx)
	return store.Traits{Retains: state == types.BucketVersioningStatusEnabled, Parallel: parallel}, err
}

// versioningState is empty for a bucket that has never had versions, or that will not say.
func (s *Store) versioningState(ctx context.Context) (types.BucketVersioningStatus, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.versioning == nil {
		out, err := s.client.GetBucketVersioning(ctx, &s3.GetBucketVersioningInput{Bucket: &s.bucket})
		switch {
		case err == nil:
			s.versioning = &out.Status
		case code(err) == "AccessDenied", status(err) == http.StatusNotImplemented, status(err) == http.StatusMethodNotAllowed:
			s.versioning = new(types.BucketVersioningStatus)
		default:
			return "", s.fail("get the versioning of", "/", err)
		}
	}
	return *s.versioning, nil
}

// Attics implements store.Store.
func (*Store) Attics(context.Context, string) ([]string, error) { return []string{"/_bale-attic"}, nil }

// Mkdir implements store.Store.
func (*Store) Mkdir(context.Context, string, store.Attrs) error { return nil }

// Sync implements store.Store.
func (*Store) Sync(context.Context, string) error { return nil }

func key(path string) *string { return aws.String(path[1:]) }

// below returns what the paths in dir start with.
func below(dir string) string { return strings.TrimSuffix(dir, "/") + "/" }

// isState reports whether path is one of bale's own working files.
func isState(path string) bool { return strings.Contains(path, "/"+store.StateDir+"/") }

// isDraft reports whether path is a new file on its way to its name, outside any commit.
func isDraft(path string) bool {
	return strings.Contains(path, "/"+store.DraftPrefix) && !isState(path)
}

func isMissing(err error) bool { return errors.Is(err, fs.ErrNotExist) }
