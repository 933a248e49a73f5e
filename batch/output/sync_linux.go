package output

import (
	"os"

	"golang.org/x/sys/unix"
)

// startSync has the disk begin on what has been written, so that the final sync finds little left.
func startSync(file *os.File) {
	_ = unix.SyncFileRange(int(file.Fd()), 0, 0, unix.SYNC_FILE_RANGE_WRITE) // the final sync reports any error
}

// syncPage and syncPages together make a folder's files durable. Here one call does it for all of them.
func syncPage(*os.File) error { return nil }

func syncPages(index *os.File) error { return unix.Syncfs(int(index.Fd())) }
