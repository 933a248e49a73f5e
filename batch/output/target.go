// Package output writes results: as JSON Lines or CSV, compressed or not, or as a folder of pages.
package output

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/sheaf/sheaf/batch/job"
)

// ErrBusy says that another process is writing the file.
var ErrBusy = errors.New("another process is writing")

// A Writer takes the results of one job.
type Writer interface {
	Write(*job.Result) error
	Flush() error
	// Close flushes, and syncs a file to disk.
	Close() error
}

// A Target is a destination that has been found writable, and is locked against other sheaf processes.
// What it holds is untouched until its Writer has something else to put there.
type Target struct {
	destination job.Destination
	stdout      io.Writer
	file        *os.File // the index, for a folder; nil for stdout
	created     []string // by Reserve, innermost first
}

// CheckName refuses the name of an output file that promises a form that sheaf does not write.
func CheckName(name string) error {
	extension, _ := splitName(name)
	if slices.Contains([]string{".json", ".tsv", ".xlsx", ".xls", ".parquet", ".zip", ".bz2", ".xz"}, extension) {
		return fmt.Errorf("sheaf does not write %s files; end the name in .jsonl, .jsonl.gz, .jsonl.zst or .csv", extension)
	}
	return nil
}

func splitName(name string) (form, compression string) {
	name = strings.ToLower(name)
	if extension := filepath.Ext(name); extension == ".gz" || extension == ".zst" {
		return filepath.Ext(strings.TrimSuffix(name, extension)), extension
	}
	return filepath.Ext(name), ""
}

// MainFile is the file that gets a destination's lines. It is empty for stdout.
func MainFile(destination job.Destination) string {
	if destination.Dir != "" {
		return filepath.Join(destination.Dir, indexName)
	}
	return destination.File
}

// Reserve opens a destination. Follow it with Begin, and in any case with Release.
func Reserve(destination job.Destination, stdout io.Writer) (*Target, error) {
	t := &Target{destination: destination, stdout: stdout}
	path := MainFile(destination)
	if path == "" {
		return t, nil
	}
	for missing := path; ; missing = filepath.Dir(missing) {
		if _, err := os.Lstat(missing); !errors.Is(err, fs.ErrNotExist) || missing == filepath.Dir(missing) {
			break
		}
		t.created = append(t.created, missing)
	}
	access := os.O_WRONLY // a pipe must have no reader in this process
	if info, err := os.Stat(path); err == nil && info.Mode().IsRegular() {
		access = os.O_RDWR
	}
	err := os.MkdirAll(filepath.Dir(path), 0o777)
	if err == nil {
		t.file, err = os.OpenFile(path, access|os.O_CREATE, 0o666)
	}
	if err != nil {
		t.Release()
		return nil, fmt.Errorf("cannot write the output: %w", err)
	}
	if isRegular(t.file) && !tryLock(t.file) {
		t.created = nil // it is the other process's now
		t.Release()
		return nil, fmt.Errorf("%w %s", ErrBusy, path)
	}
	return t, nil
}

func isRegular(file *os.File) bool {
	info, err := file.Stat()
	return err == nil && info.Mode().IsRegular()
}

// Release unlocks the target. If it was never begun, it removes what Reserve created.
func (t *Target) Release() {
	if t.file != nil {
		t.file.Close() // a Writer's Close has synced it
	}
	for _, path := range t.created {
		os.Remove(path)
	}
	t.file, t.created = nil, nil
}

// Begin gives the Writer that replaces what the target holds. The shape decides the columns of a CSV file.
func (t *Target) Begin(shape job.Shape) (Writer, error) {
	for _, path := range t.created[min(1, len(t.created)):] { // the file's own name is synced with it
		syncDir(filepath.Dir(path))
	}
	t.created = nil
	if t.file == nil {
		lines := &JSONLines{stream: newStream(t.stdout)}
		if file, ok := t.stdout.(*os.File); ok && isRegular(file) {
			return redirected{lines, file}, nil
		}
		return lines, nil
	}
	form, compression := splitName(t.file.Name())
	stream, err := newFileStream(t.file, compression)
	switch {
	case err != nil:
		return nil, err
	case t.destination.Dir != "":
		return newFolder(t.destination.Dir, stream)
	case form == ".csv":
		return newTable(stream, shape)
	}
	return &JSONLines{stream: stream}, nil
}

// redirected is stdout when the shell has made it a file, which must be on disk before its job counts as delivered.
type redirected struct {
	*JSONLines
	file *os.File
}

func (r redirected) Close() error {
	if err := r.JSONLines.Close(); err != nil {
		return err
	}
	return writeError(r.file.Sync())
}
