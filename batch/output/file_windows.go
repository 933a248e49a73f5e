package output

import (
	"errors"
	"math"
	"os"

	"golang.org/x/sys/windows"
)

// tryLock is false only if someone else holds the file. It locks a byte that no file reaches,
// because locks on Windows keep readers out too.
func tryLock(file *os.File) bool {
	err := windows.LockFileEx(windows.Handle(file.Fd()), windows.LOCKFILE_EXCLUSIVE_LOCK|windows.LOCKFILE_FAIL_IMMEDIATELY,
		0, 1, 0, &windows.Overlapped{OffsetHigh: math.MaxInt32})
	return !errors.Is(err, windows.ERROR_LOCK_VIOLATION)
}

// syncDir has nothing to do: NTFS journals a file's name with the file.
func syncDir(string) {}
