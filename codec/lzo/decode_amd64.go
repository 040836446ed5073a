//go:build !purego

package lzo

// The assembly handles the usual tokens without branching on their kind, and returns to the Go
// loop for any other: the first and last ones, very long ones, and damaged ones.

const assemblyDecoder = true

// The room that decodeTokens needs in each buffer: the longest token it takes, and a wide copy.
//
//nolint:unused // The assembly uses them.
const (
	srcMargin = 320
	dstMargin = 640
)

// decodeTokens decodes matches, each with the literals after it, from src[s:] to dst[d:].
//
//go:noescape
func decodeTokens(dst, src []byte, d, s, literals int) (newD, newS, newLiterals int)

// An opcode says what the first byte of a match holds.
type opcode struct {
	bias     uint16 // to add to the distance in the operand
	length   uint8  // 0 if the length goes on in the next byte, or the opcode is below 16
	extended uint8  // to add to that next byte
}

var opcodes [256]opcode

func init() {
	for op := 16; op < 64; op++ {
		mask, bias := farOperands(op)
		opcodes[op] = opcode{bias: uint16(bias), extended: uint8(mask + 2)}
		if op&mask != 0 {
			opcodes[op].length = uint8(op&mask + 2)
		}
	}
	for op := 64; op < 256; op++ {
		opcodes[op] = opcode{bias: uint16(op>>2&7 + 1), length: uint8(op>>5 + 1)}
	}
}
