//go:build !amd64 || purego

package lzo

// Without assembly, the loop of decode takes every token itself.
const assemblyDecoder = false

func decodeTokens(_, _ []byte, d, s, literals int) (int, int, int) { return d, s, literals }
