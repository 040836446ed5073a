package sorter

import (
	"errors"
	"io"
)

// A Single is a Sorter with one writer and one partition.
type Single struct {
	sorter *Sorter
	writer *Writer
}

// NewSingle returns an empty sorter that holds about memory bytes. The caller must Close it.
func NewSingle(memory int64) *Single {
	s := New(Options{Jobs: 1, Memory: memory})
	return &Single{s, s.Writer(0)}
}

// Add copies a record.
func (s *Single) Add(key, value []byte) error { return s.writer.Add(0, key, value) }

// Each visits the records in order. It is called once, after the last Add.
func (s *Single) Each(visit func(key, value []byte) error) error {
	if err := s.writer.Close(); err != nil {
		return err
	}
	records, err := s.sorter.Sorted(0)
	for err == nil {
		var key, value []byte
		if key, value, err = records.Next(); errors.Is(err, io.EOF) {
			return nil
		} else if err == nil {
			err = visit(key, value)
		}
	}
	return err
}

// Close frees the temporary files.
func (s *Single) Close() error { return s.sorter.Close() }
