package plan

import (
	"cmp"
	"slices"
	"strings"
)

// Compare orders names as people do, with numbers by value.
func Compare(a, b string) int {
	i := 0
	for i < min(len(a), len(b)) && a[i] == b[i] {
		i++
	}
	for i > 0 && isDigit(a[i-1]) {
		i--
	}
	for x, y := a[i:], b[i:]; x != "" || y != ""; {
		m, n := digitsAt(x), digitsAt(y)
		if m == 0 || n == 0 {
			if x == "" || y == "" || x[0] != y[0] {
				return strings.Compare(x, y)
			}
			m, n = 1, 1
		} else if p, q := strings.TrimLeft(x[:m], "0"), strings.TrimLeft(y[:n], "0"); p != q {
			return cmp.Or(len(p)-len(q), strings.Compare(p, q))
		}
		x, y = x[m:], y[n:]
	}
	return strings.Compare(a, b)
}

// AppendSortKey appends bytes that are in the order that Compare gives to their names.
func AppendSortKey(dst []byte, name string) []byte {
	for rest := name; rest != ""; {
		n := digitsAt(rest)
		if n == 0 {
			dst, rest = append(dst, rest[0]), rest[1:]
			continue
		}
		number := strings.TrimLeft(rest[:n], "0")
		dst, rest = append(append(dst, '0', byte(len(number)>>8), byte(len(number))), number...), rest[n:]
	}
	return append(append(append(dst, 0), name...), 0)
}

// sortByName sorts the files of one directory as Compare does. Byte order is much quicker to get,
// and is usually the same.
func sortByName(files []*File) {
	type named struct {
		name string
		file *File
	}
	list := make([]named, len(files))
	for i, f := range files {
		list[i] = named{f.Name(), f}
	}
	slices.SortFunc(list, func(a, b named) int { return strings.Compare(a.name, b.name) })
	slices.SortFunc(list, func(a, b named) int { return Compare(a.name, b.name) })
	for i, n := range list {
		files[i] = n.file
	}
}
