//go:build unix

package output

import (
	"errors"
	"os"
	"syscall"
)

// tryLock is false only if someone else holds the file. A file system with no locks can still take the output.
func tryLock(file *os.File) bool {
	return !errors.Is(syscall.Flock(int(file.Fd()), syscall.LOCK_EX|syscall.LOCK_NB), syscall.EWOULDBLOCK)
}

// syncDir makes a new file's name durable. Some file systems cannot, and the file's own sync has to do.
func syncDir(path string) {
	if dir, err := os.Open(path); err == nil {
		_ = dir.Sync()
		dir.Close()
	}
}
