package s3

import (
	"errors"
	"io"
	"net/http"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/s3"
	"github.com/aws/aws-sdk-go-v2/service/s3/types"
	smithyhttp "github.com/aws/smithy-go/transport/http"

	"github.com/bale/bale/store"
)

// hiddenNewer is a key whose delete marker hides a version newer than the one that was retired.
const hiddenNewer = `<ListVersionsResult>
	<DeleteMarker><Key>a</Key><VersionId>marker</VersionId><IsLatest>true</IsLatest></DeleteMarker>
	<Version><Key>a</Key><VersionId>newer</VersionId></Version>
	<Version><Key>a</Key><VersionId>retired</VersionId></Version>
</ListVersionsResult>`

func TestASlowServerDoesNotLeaveANewerObjectHidden(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var deleted []byte
		slow := smithyhttp.ClientDoFunc(func(r *http.Request) (_ *http.Response, err error) {
			select {
			case <-time.After(50 * time.Second):
			case <-r.Context().Done():
				return nil, r.Context().Err()
			}
			reply := hiddenNewer
			if r.Method == http.MethodPost {
				deleted, err = io.ReadAll(r.Body)
				reply = "<DeleteResult/>"
			}
			return &http.Response{StatusCode: http.StatusOK, Body: io.NopCloser(strings.NewReader(reply))}, err
		})
		s := &Store{
			client: s3.New(s3.Options{Region: "us-east-1", BaseEndpoint: aws.String("http://127.0.0.1"), HTTPClient: slow}),
			bucket: "bucket", versioning: new(types.BucketVersioningStatusEnabled),
		}
		moves := []store.Move{{File: store.Entry{Path: "/a", Version: "retired"}}}
		err := s.confirmRetired(t.Context(), moves, true, func(int) error { return nil }).First()
		if !errors.Is(err, store.ErrChanged) || !strings.Contains(string(deleted), "<VersionId>marker<") {
			t.Errorf("got %v, having deleted %q", err, deleted)
		}
	})
}
