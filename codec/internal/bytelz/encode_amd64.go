//go:build !purego

package bytelz

// The assembly handles the usual tokens without branching on their kind, and returns to the Go
// loop for any other: the first and last ones, and very long ones.

// wideState is a look-up under way. Picking matches mostly waits for one load after another, so
// encodeTokens fills that time by entering the next window's positions in the table.
//
//nolint:unused // The assembly uses it.
type wideState struct {
	slot, entry, displaced [window]uint32
	hashed, entered        int // numbers of positions
}

// startLookUp hashes a multiple of wideStep positions.
//
//go:noescape
func startLookUp(f *finder, src []byte, base, n, shift int)

// finishLookUp leaves f as finder.lookUp would have.
//
//go:noescape
func finishLookUp(f *finder)

// encodeTokens encodes the matches of the window from position i on, each with the literals before
// it. The block so far must end just before out, with a match.
//
//go:noescape
func encodeTokens(f *finder, out, src []byte, base, n, anchor, i int, e *Encoder) (written, newAnchor, newI int)
