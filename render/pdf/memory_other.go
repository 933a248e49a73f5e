//go:build !unix

package pdf

// reserve leaves a sandbox's memory to grow on Go's heap.
func reserve(int) (bytes []byte, release func()) { return nil, func() {} }
