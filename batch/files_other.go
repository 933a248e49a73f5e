//go:build !unix

package batch

// openFileLimit stands in for a limit that Windows does not have.
func openFileLimit() int { return 1 << 16 }
