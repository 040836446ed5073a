package page

import "testing"

// A buffer's size is told from its class, so a class of two sizes would reach outside a buffer.
func TestEachClassOfBufferHasOneSizeAndLittleWaste(t *testing.T) {
	var sizes [len(idle)]int
	for size := 0; size <= maxBorrowed; size++ {
		class, classSize := classOf(size)
		if sizes[class] == 0 {
			sizes[class] = classSize
		}
		if again, _ := classOf(classSize); again != class || classSize != sizes[class] || classSize < size || classSize > max(size+size/8, 64) {
			t.Fatalf("size %d has class %d of size %d", size, class, classSize)
		}
	}
}
