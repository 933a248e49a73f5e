package schedule

// A backlog holds seqs as runs with an even step. A host's share of a sorted list, or of one that goes
// round its hosts in turn, is then one run however long it is.
type backlog struct {
	runs []run
	size int
}

type run struct{ first, step, count uint32 }

// add reports whether it took a new run.
func (b *backlog) add(seq int64) bool {
	b.size++
	if n := len(b.runs); n > 0 {
		last := &b.runs[n-1]
		if last.count == 1 {
			last.step = uint32(seq) - last.first
		}
		if last.first+last.step*last.count == uint32(seq) {
			last.count++
			return false
		}
	}
	b.runs = append(b.runs, run{first: uint32(seq), count: 1})
	return true
}

// peek gives the first n seqs.
func (b *backlog) peek(n int) []int64 {
	seqs := make([]int64, 0, min(n, b.size))
	for _, r := range b.runs {
		for i := range r.count {
			if len(seqs) == n {
				return seqs
			}
			seqs = append(seqs, int64(r.first+i*r.step))
		}
	}
	return seqs
}

// drop removes the first n seqs, and reports how many runs that ended.
func (b *backlog) drop(n int) (ended int) {
	for b.size -= n; n > 0; {
		r := &b.runs[0]
		taken := min(uint32(n), r.count)
		r.first, r.count, n = r.first+taken*r.step, r.count-taken, n-int(taken)
		if r.count == 0 {
			b.runs, ended = b.runs[1:], ended+1
		}
	}
	return ended
}
