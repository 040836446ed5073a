package entrycodec

import (
	"math/rand"
	"reflect"
	"testing"
	"testing/quick"
	"time"

	"github.com/bale/bale/store"
)

// The fields are found by reflection, so that one added to Entry cannot be forgotten here.
func TestEveryFieldSurvives(t *testing.T) {
	var c Codec
	r := rand.New(rand.NewSource(1))
	for range 100 {
		e := store.Entry{ModTime: time.Unix(0, r.Int63())}
		for _, field := range reflect.VisibleFields(reflect.TypeOf(e)) {
			if !field.Anonymous && field.Name != "Path" && field.Name != "ModTime" {
				value, _ := quick.Value(field.Type, r)
				reflect.ValueOf(&e).Elem().FieldByIndex(field.Index).Set(value)
			}
		}
		if got := c.Parse(c.Append(nil, &e)); got != e {
			t.Fatalf("got %+v, want %+v", got, e)
		}
	}
}
