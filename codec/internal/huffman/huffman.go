// Package huffman chooses the lengths of codes, for deflate and bzip2.
package huffman

import "slices"

const (
	// MaxSymbols is the size of the largest alphabet.
	MaxSymbols = 288
	maxLength  = 20
)

// Lengths gives the symbols that occur, each fewer than 1<<23 times, the lengths of a Huffman code with
// none above limit. The code is always complete, as some decoders demand.
func Lengths(lengths []uint8, counts []uint32, limit int) {
	const symbolBits = 9
	var leafSpace [MaxSymbols]uint32
	leaves := leafSpace[:0]
	clear(lengths)
	for symbol, count := range counts {
		if count > 0 {
			leaves = append(leaves, count<<symbolBits|uint32(symbol))
		}
	}
	for symbol := 0; len(leaves) < 2; symbol++ {
		if counts[symbol] == 0 {
			leaves = append(leaves, uint32(symbol))
		}
	}
	slices.Sort(leaves)

	// Nodes are made in order of weight, so the lightest is at the head of the leaves or the nodes.
	var weight [2 * MaxSymbols]uint32
	var parent, depth [2 * MaxSymbols]uint16
	n := len(leaves)
	for i, leaf := range leaves {
		weight[i] = leaf >> symbolBits
	}
	leaf, node := 0, n
	for made := n; made < 2*n-1; made++ {
		for range 2 {
			lightest := &node
			if leaf < n && (node == made || weight[leaf] <= weight[node]) {
				lightest = &leaf
			}
			weight[made] += weight[*lightest]
			parent[*lightest] = uint16(made)
			*lightest++
		}
	}
	var perLength [maxLength + 1]int
	excess := -1 << limit
	for i := 2*n - 3; i >= 0; i-- {
		depth[i] = depth[parent[i]] + 1
		if i < n {
			length := min(int(depth[i]), limit)
			perLength[length]++
			excess += 1 << (limit - length)
		}
	}

	// Cutting lengths to the limit oversubscribes the code. Each step makes one of the longest
	// codes the sibling of a shorter one, which frees one place.
	for ; excess > 0; excess-- {
		length := limit - 1
		for perLength[length] == 0 {
			length--
		}
		perLength[length]--
		perLength[length+1] += 2
		perLength[limit]--
	}
	for length := limit; length > 0; length-- {
		for _, leaf := range leaves[:perLength[length]] {
			lengths[leaf&(1<<symbolBits-1)] = uint8(length)
		}
		leaves = leaves[perLength[length]:]
	}
}
