package output

import (
	"os"

	"golang.org/x/sys/unix"
)

// startSync has the disk begin on what has been written, so that the final sync finds little left.
// What the disk has taken leaves the cache, so that a large output goes round in the same few pages of memory.
func startSync(file *os.File) {
	_ = unix.Fadvise(int(file.Fd()), 0, 0, unix.FADV_DONTNEED) // the final sync reports any error
}

// syncPage and syncPages together make a folder's files durable. Here one call does it for all of them.
func syncPage(*os.File) error { return nil }

func syncPages(index *os.File) error { return unix.Syncfs(int(index.Fd())) }
