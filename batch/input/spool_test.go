package input

import (
	"os"
	"path/filepath"
	"reflect"
	"strconv"
	"strings"
	"testing"

	"github.com/sheaf/sheaf/batch/job"
)

func setTempDir(t *testing.T, dir string) {
	t.Setenv("TMPDIR", dir)
	t.Setenv("TMP", dir)
}

func TestSpoolGivesBackMoreThanItsMemoryHolds(t *testing.T) {
	dir := t.TempDir()
	setTempDir(t, dir)
	list := newList(t, Options{})
	var want []job.Item
	for i := range 5000 {
		n := strconv.Itoa(i)
		item := job.Item{URL: "u" + n, Host: "h" + n, ExternalID: "\x00" + n, Overrides: "o" + n, Problem: "p" + n,
			Policy: job.Policy(i % 2), Discovered: i%3 == 0, Place: job.Place{Source: "s" + n, Line: i * i}}
		if i%2 == 0 {
			item.Meta = []byte(strings.Repeat("m", i+1))
		}
		if want = append(want, item); list.spool.add(item) != nil {
			t.Fatal("cannot add item", i)
		}
	}
	if list.spool.fileSize < 4*spoolMemory || len(list.spool.tail) >= spoolMemory {
		t.Errorf("%d bytes are in the file and %d in memory", list.spool.fileSize, len(list.spool.tail))
	}
	for pass := range 2 {
		if !reflect.DeepEqual(itemsOf(t, list), want) {
			t.Errorf("pass %d gave other items", pass)
		}
	}
	list.Close()
	if left, _ := os.ReadDir(dir); len(left) > 0 {
		t.Errorf("left behind %v", left)
	}
}

func TestSpoolThatCannotBeWrittenIsAnError(t *testing.T) {
	setTempDir(t, filepath.Join(t.TempDir(), "missing"))
	err := newList(t, Options{}).AddReader("stdin", strings.NewReader(strings.Repeat("https://a.com/\n", 40_000)))
	checkError(t, err, "cannot keep the list in the temporary folder")
}
