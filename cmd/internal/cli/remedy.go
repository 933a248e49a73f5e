package cli

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"syscall"
)

// withRemedy adds what to do about a file that the system would not let sheaf write.
func withRemedy(err error) error {
	failed, ok := errors.AsType[*fs.PathError](err)
	var remedy string
	switch {
	case !ok || codeOf(err) != exitTrouble:
		return err
	case errors.Is(err, syscall.ENOSPC), errors.Is(err, syscall.EDQUOT), errors.Is(err, syscall.EFBIG):
		remedy = "make room there"
	case errors.Is(err, fs.ErrPermission), errors.Is(err, syscall.EROFS):
		remedy = "make that place writable"
	case errors.Is(err, fs.ErrNotExist) && isTemporary(failed.Path):
		remedy = "make that folder"
	default:
		return err
	}
	if isTemporary(failed.Path) {
		return fmt.Errorf("%s; %s, or name another folder in TMPDIR", err.Error(), remedy)
	}
	return fmt.Errorf("%s; %s, or choose another place", err.Error(), remedy)
}

func isTemporary(path string) bool {
	return strings.HasPrefix(path, filepath.Join(os.TempDir(), "sheaf-"))
}
