package hadoopauth

import (
	"bytes"
	"encoding/base64"
	"encoding/binary"
	"errors"

	"github.com/bale/bale/internal/wire"
)

// A Token stands for a user's Kerberos login at one service.
type Token struct {
	Identifier, Password []byte
	Kind, Service        string
}

var errNotTokens = errors.New("not a Hadoop token file")

// TokenFromProto converts a TokenProto.
func TokenFromProto(m wire.Message) Token {
	return Token{m.Bytes(1), m.Bytes(2), m.Text(3), m.Text(4)}
}

// parseTokens reads a token file: "HDTS", then either 0, a count, and for each token an alias and
// its four fields, or 1 and a CredentialsProto. Secret keys follow and are ignored.
func parseTokens(data []byte) ([]Token, error) {
	var tokens []Token
	if rest, ok := bytes.CutPrefix(data, []byte("HDTS\x01")); ok {
		credentials, _ := wire.CutDelimited(rest)
		for pair := range credentials.Messages(1) {
			tokens = append(tokens, TokenFromProto(pair.Message(2)))
		}
		if credentials.Err() != nil {
			return nil, errNotTokens
		}
		return tokens, nil
	}
	rest, ok := bytes.CutPrefix(data, []byte("HDTS\x00"))
	r := fieldReader{rest: rest, failed: !ok}
	for n := r.length(); n > 0 && !r.failed; n-- {
		r.field()
		tokens = append(tokens, Token{r.field(), r.field(), string(r.field()), string(r.field())})
	}
	if r.failed {
		return nil, errNotTokens
	}
	return tokens, nil
}

// URLString returns the form in which HTTP requests carry the token.
func (t Token) URLString() string {
	var b []byte
	for _, field := range [][]byte{t.Identifier, t.Password, []byte(t.Kind), []byte(t.Service)} {
		b = append(binary.BigEndian.AppendUint32(append(b, longLength-4), uint32(len(field))), field...)
	}
	return base64.RawURLEncoding.EncodeToString(b)
}

// owner returns the principal that a delegation token stands for. It follows a version byte.
func (t Token) owner() (string, error) {
	r := fieldReader{rest: t.Identifier}
	r.take(1)
	if owner := r.field(); !r.failed {
		return string(owner), nil
	}
	return "", errors.New("the delegation token names no owner")
}

// longLength, less n, announces a length of n bytes. A length up to 127 stands for itself.
const longLength = 0x90

// A fieldReader reads fields that follow their length, a VInt.
type fieldReader struct {
	rest   []byte
	failed bool
}

func (r *fieldReader) take(n int) []byte {
	if r.failed = r.failed || n < 0 || n > len(r.rest); r.failed {
		return []byte{0}
	}
	taken := r.rest[:n]
	r.rest = r.rest[n:]
	return taken
}

func (r *fieldReader) length() int {
	first := int(r.take(1)[0])
	if first < 0x80 {
		return first
	}
	r.failed = r.failed || first < longLength-4
	n := 0
	for _, b := range r.take(longLength - first) {
		n = n<<8 | int(b)
	}
	return n
}

func (r *fieldReader) field() []byte { return r.take(r.length()) }
