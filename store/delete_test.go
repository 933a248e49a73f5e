package store

import (
	"bytes"
	"testing"

	"github.com/sheaf/sheaf/batch/job"
)

// filledJob has n results that take 80 KB each, and that count as so many bytes of content.
func filledJob(t testing.TB, s *Store, id string, n, contentBytes int64) job.Job {
	j := newJob(t, s, id, n)
	for seq := range n {
		r := success(seq)
		r.Packed[0], r.ContentBytes = bytes.Repeat([]byte{byte(seq)}, 80_000), contentBytes
		var err error
		j, err = s.Commit(j.No, []*Record{r})
		must(t, err)
	}
	return j
}

func TestDeletingALargeJobMovesTheLaterOnesWhole(t *testing.T) {
	s := openNew(t)
	large, later := filledJob(t, s, "large", 30, 10<<20), filledJob(t, s, "later", 10, 10<<20)
	must(t, s.Delete(&large))
	must(t, s.Shrink())
	must(t, s.Check())
	if size, err := s.Size(); err != nil || size > 15*80_000 {
		t.Errorf("the file has %d bytes, %v", size, err)
	}
	for seq := range int64(10) {
		page, err := s.Listing(&later, seq, 1)
		if must(t, err); !bytes.Equal(page[0].Packed[0], bytes.Repeat([]byte{byte(seq)}, 80_000)) {
			t.Errorf("result %d has changed", seq)
		}
	}
}

// BenchmarkDeleteAndShrink frees 1.2 GB that lie before 0.4 GB.
func BenchmarkDeleteAndShrink(b *testing.B) {
	for range b.N {
		b.StopTimer()
		s := openNew(b)
		large := filledJob(b, s, "large", 15_000, 80_000)
		filledJob(b, s, "later", 5000, 80_000)
		b.StartTimer()
		must(b, s.Delete(&large))
		must(b, s.Shrink())
	}
}
