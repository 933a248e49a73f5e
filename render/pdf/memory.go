package pdf

import (
	"slices"

	"github.com/tetratelabs/wazero/experimental"
)

// memory is a sandbox's. On Go's heap, its growth would leave twice its size as garbage.
type memory struct {
	bytes   []byte
	release func()
}

func newMemory(_, most uint64) experimental.LinearMemory {
	bytes, release := reserve(int(most))
	return &memory{bytes, release}
}

func (m *memory) Reallocate(size uint64) []byte {
	m.bytes = slices.Grow(m.bytes, int(size)-len(m.bytes))[:size]
	return m.bytes
}

// Free is called by the goroutine that uses the sandbox, so nothing is running in it.
func (m *memory) Free() { m.release() }
