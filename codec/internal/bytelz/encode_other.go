//go:build !amd64 || purego

package bytelz

// Without assembly, the loop of pickMatches takes every token itself.

type wideState struct{}

func startLookUp(*finder, []byte, int, int, int) {}

func finishLookUp(*finder) {}

func encodeTokens(_ *finder, _, _ []byte, _, _, anchor, i int, _ *Encoder) (int, int, int) {
	return 0, anchor, i
}
