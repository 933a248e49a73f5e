package browser

import (
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/gofrs/flock"
)

const folderPrefix = "sheaf-browser-"

// A folder holds one browser's profile and temporary files. Its lock shows that its owner is alive.
type folder struct {
	path string
	lock *flock.Flock
}

// newFolder also removes the folders that killed processes have left.
func newFolder() (folder, error) {
	parent, err := filepath.Abs(os.TempDir())
	if err != nil {
		return folder{}, err
	}
	sweep(parent)
	path, err := os.MkdirTemp(parent, folderPrefix)
	if err != nil {
		return folder{}, err
	}
	f := folder{path, flock.New(filepath.Join(path, "lock"))}
	if err = f.lock.Lock(); err == nil {
		err = os.Mkdir(f.profile(), 0o700)
	}
	if err != nil {
		f.remove()
	}
	return f, err
}

func (f folder) profile() string { return filepath.Join(f.path, "profile") }

// remove tries for a moment, since a killed process may finish one more write. What stays is swept later.
func (f folder) remove() {
	for try := 0; os.RemoveAll(f.profile()) != nil && try < 20; try++ {
		time.Sleep(25 * time.Millisecond)
	}
	f.lock.Close()
	os.RemoveAll(f.path)
}

func sweep(parent string) {
	entries, _ := os.ReadDir(parent) // making the new folder reports any trouble
	for _, entry := range entries {
		if !entry.IsDir() || !strings.HasPrefix(entry.Name(), folderPrefix) {
			continue
		}
		path := filepath.Join(parent, entry.Name())
		f := folder{path, flock.New(filepath.Join(path, "lock"), flock.SetFlag(os.O_RDONLY))}
		// A folder with no profile may be one whose owner is about to lock it.
		if _, err := os.Lstat(f.profile()); err != nil {
			continue
		}
		if locked, _ := f.lock.TryLock(); locked {
			f.remove()
		}
	}
}
