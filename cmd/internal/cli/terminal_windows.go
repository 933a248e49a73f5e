package cli

import (
	"context"
	"errors"
	"os"

	"golang.org/x/sys/windows"
)

const keyboardPath = "CONIN$"

func inBackground(*os.File) bool { return false }

// pipesToTerminal cannot follow a pipeline here, so every pipe may end on the terminal.
func pipesToTerminal(file *os.File) bool {
	info, err := file.Stat()
	return err == nil && info.Mode()&os.ModeNamedPipe != 0
}

// awaitReaderGone cannot tell here, so the next write does.
func awaitReaderGone(context.Context, *os.File) bool { return false }

func isBrokenPipe(err error) bool {
	return errors.Is(err, windows.ERROR_BROKEN_PIPE) || errors.Is(err, windows.ERROR_NO_DATA)
}
