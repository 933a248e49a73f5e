//go:build unix

package pdf

import "golang.org/x/sys/unix"

// reserve takes addresses outside Go's heap. Only what is touched takes memory, and release returns that at once.
func reserve(size int) (bytes []byte, release func()) {
	bytes, err := unix.Mmap(-1, 0, size, unix.PROT_READ|unix.PROT_WRITE, unix.MAP_ANON|unix.MAP_PRIVATE)
	if err != nil {
		return nil, func() {}
	}
	return bytes[:0], func() { _ = unix.Munmap(bytes) } // fails only for what Mmap did not give
}
