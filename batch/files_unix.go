//go:build unix

package batch

import "syscall"

// openFileLimit is the soft limit, which the Go runtime has already raised to the hard one.
func openFileLimit() int {
	var limit syscall.Rlimit
	if err := syscall.Getrlimit(syscall.RLIMIT_NOFILE, &limit); err != nil {
		return 1024
	}
	return int(min(limit.Cur, 1<<20))
}
