package schedule

import "container/heap"

// An entry's place in a heap. The zero value is outside any.
type place struct{ index int } // 1-based

// An orderedHeap is a priority queue whose entries know their place, so that any of them can be removed.
type orderedHeap[T any] struct {
	entries []T
	before  func(a, b T) bool
	place   func(T) *place
}

func (h *orderedHeap[T]) add(entry T) { heap.Push(h, entry) }

// remove does nothing if entry is not in the heap.
func (h *orderedHeap[T]) remove(entry T) {
	if index := h.place(entry).index; index > 0 {
		heap.Remove(h, index-1)
	}
}

func (h *orderedHeap[T]) first() (entry T, ok bool) {
	if len(h.entries) == 0 {
		return entry, false
	}
	return h.entries[0], true
}

// The rest is for container/heap.

func (h *orderedHeap[T]) Len() int           { return len(h.entries) }
func (h *orderedHeap[T]) Less(i, j int) bool { return h.before(h.entries[i], h.entries[j]) }

func (h *orderedHeap[T]) Swap(i, j int) {
	h.entries[i], h.entries[j] = h.entries[j], h.entries[i]
	h.place(h.entries[i]).index, h.place(h.entries[j]).index = i+1, j+1
}

func (h *orderedHeap[T]) Push(entry any) {
	h.entries = append(h.entries, entry.(T))
	h.place(entry.(T)).index = len(h.entries)
}

func (h *orderedHeap[T]) Pop() any {
	var zero T
	last := len(h.entries) - 1
	entry := h.entries[last]
	h.entries[last], h.entries = zero, h.entries[:last]
	h.place(entry).index = 0
	return entry
}
