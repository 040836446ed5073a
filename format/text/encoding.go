package text

import (
	"bytes"
	"encoding/binary"
	"unicode/utf8"
)

// The variants of a part. ASCII has none, since it fits both.
const (
	inUTF8  = "text in UTF-8"
	inOther = "text that is not UTF-8, such as Latin-1"
)

// An encodingCheck follows text, given in pieces, to tell whether it is UTF-8.
type encodingCheck struct {
	seen    string
	partial []byte // the start of a character that the last piece cut
}

func (e *encodingCheck) feed(p []byte) {
	if len(e.partial) > 0 {
		p = append(e.partial, p...)
	}
	if e.seen == inOther || isASCII(p) {
		return
	}
	end := len(p)
	for i := end - 1; i >= 0 && i > len(p)-utf8.UTFMax; i-- {
		if !utf8.FullRune(p[i:]) {
			end = i
			break
		}
	}
	if e.seen, e.partial = inUTF8, bytes.Clone(p[end:]); !utf8.Valid(p[:end]) {
		e.seen, e.partial = inOther, nil
	}
}

func (e *encodingCheck) variant() string {
	if len(e.partial) > 0 {
		return inOther
	}
	return e.seen
}

func isASCII(p []byte) bool {
	var bits uint64
	for le := binary.LittleEndian; len(p) >= 32; p = p[32:] {
		bits |= le.Uint64(p) | le.Uint64(p[8:]) | le.Uint64(p[16:]) | le.Uint64(p[24:])
	}
	for _, b := range p {
		bits |= uint64(b)
	}
	return bits&0x8080808080808080 == 0
}
