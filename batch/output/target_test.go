package output

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"syscall"
	"testing"

	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zstd"

	"github.com/sheaf/sheaf/batch/job"
)

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func readFile(t *testing.T, path ...string) string {
	t.Helper()
	content, err := os.ReadFile(filepath.Join(path...))
	check(t, err)
	return string(content)
}

func page(seq int, url, markdown string) job.Result {
	return job.Result{Seq: int64(seq), URL: url, FinalURL: url, Status: job.ItemSucceeded, Content: job.Content{Markdown: []byte(markdown)}}
}

func reserve(t testing.TB, destination job.Destination) *Target {
	t.Helper()
	target, err := Reserve(destination, nil)
	check(t, err)
	t.Cleanup(target.Release)
	return target
}

// write gives the first error of writing the results.
func write(t testing.TB, destination job.Destination, shape job.Shape, results ...job.Result) error {
	t.Helper()
	target := reserve(t, destination)
	defer target.Release()
	w, err := target.Begin(shape)
	check(t, err)
	for i := range results {
		err = cmp.Or(err, w.Write(&results[i]))
	}
	return cmp.Or(err, w.Close())
}

func TestJSONLinesReplaceTheFileAndAreReadBack(t *testing.T) {
	for name, open := range map[string]func(io.Reader) (io.Reader, error){
		"out.jsonl":     func(r io.Reader) (io.Reader, error) { return r, nil },
		"out.JSONL.GZ":  func(r io.Reader) (io.Reader, error) { return gzip.NewReader(r) },
		"out.jsonl.zst": func(r io.Reader) (io.Reader, error) { return zstd.NewReader(r, zstd.WithDecoderConcurrency(1)) },
	} {
		path := filepath.Join(t.TempDir(), "new", "folder", name)
		for _, count := range []int{20, 1, 0} {
			var results []job.Result
			var want []byte
			for i := range count {
				results = append(results, page(i, "https://a.com/", strings.Repeat("é\n", 2000*i)))
				want = append(results[i].AppendJSON(want), '\n')
			}
			check(t, write(t, job.Destination{File: path}, job.Shape{}, results...))
			r, err := open(strings.NewReader(readFile(t, path)))
			check(t, err)
			if got, err := io.ReadAll(r); err != nil || !bytes.Equal(got, want) {
				t.Errorf("%s with %d results: got %d bytes, %v; want %d", name, count, len(got), err, len(want))
			}
		}
	}
}

func TestStdoutNeverHoldsPartOfALine(t *testing.T) {
	var stdout bytes.Buffer
	target, err := Reserve(job.Destination{}, &stdout)
	check(t, err)
	w, err := target.Begin(job.Shape{})
	check(t, err)
	for i := range 50 {
		r := page(i, "https://a.com/", strings.Repeat("x", 3001*i))
		check(t, w.Write(&r))
		if stdout.Len() > 0 && !bytes.HasSuffix(stdout.Bytes(), []byte("}\n")) {
			t.Fatalf("result %d is torn", i)
		}
	}
	check(t, w.Flush())
	if lines := strings.Count(stdout.String(), "\n"); lines != 50 {
		t.Errorf("got %d lines", lines)
	}
}

func TestRefusedRunLeavesEverythingAsItWas(t *testing.T) {
	dir := t.TempDir()
	check(t, os.WriteFile(filepath.Join(dir, indexName), []byte("earlier"), 0o600))
	for _, destination := range []job.Destination{{File: filepath.Join(dir, indexName)}, {Dir: dir},
		{File: filepath.Join(dir, "a", "b", "out.csv")}, {Dir: filepath.Join(dir, "pages")}} {
		reserve(t, destination).Release()
		if entries, _ := os.ReadDir(dir); len(entries) != 1 || readFile(t, dir, indexName) != "earlier" {
			t.Errorf("%+v left %v", destination, entries)
		}
	}
}

func TestReservedTargetIsBusyUntilReleased(t *testing.T) {
	for _, destination := range []job.Destination{{File: filepath.Join(t.TempDir(), "out.jsonl")}, {Dir: t.TempDir()}} {
		first := reserve(t, destination)
		if _, err := Reserve(destination, nil); !errors.Is(err, ErrBusy) {
			t.Errorf("got %v", err)
		}
		_, err := os.Stat(MainFile(destination))
		check(t, err)
		first.Release()
		reserve(t, destination)
	}
}

func TestOutputThatIsDeletedMeanwhileIsAnError(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("an open file cannot be deleted")
	}
	for _, destination := range []job.Destination{{File: filepath.Join(t.TempDir(), "out.jsonl")}, {Dir: t.TempDir()}} {
		w, err := reserve(t, destination).Begin(job.Shape{})
		check(t, err)
		check(t, os.RemoveAll(destination.Path()))
		if err := w.Close(); err == nil || !strings.Contains(err.Error(), "moved or deleted") {
			t.Errorf("got %v", err)
		}
	}
}

func TestFullDiskIsAnError(t *testing.T) {
	if _, err := os.Stat("/dev/full"); err != nil {
		t.Skip(err)
	}
	for _, name := range []string{"out.jsonl", "out.jsonl.gz", "out.jsonl.zst", "out.csv"} {
		path := filepath.Join(t.TempDir(), name)
		check(t, os.Symlink("/dev/full", path))
		if err := write(t, job.Destination{File: path}, job.Shape{}, page(0, "https://a.com/", "a")); !errors.Is(err, syscall.ENOSPC) {
			t.Errorf("%s: got %v", name, err)
		}
	}
}

func TestNamesOfOtherFormsAreRefused(t *testing.T) {
	for name, ok := range map[string]bool{"a.jsonl": true, "a": true, "a.csv.gz": true, "a.ndjson": true, "a.json": false, "a.JSON.gz": false, "a.xlsx": false} {
		if err := CheckName(name); (err == nil) != ok {
			t.Errorf("%s: got %v", name, err)
		}
	}
}

// BenchmarkWrite writes results of about 4 kB, and syncs them.
func BenchmarkWrite(b *testing.B) {
	var text strings.Builder
	for i := range 50_000 {
		fmt.Fprintf(&text, "A \"kettle\", model %d, costs %d.\n", i*7919%100_003, i%97)
	}
	for _, name := range []string{"out.jsonl", "out.jsonl.gz", "out.jsonl.zst", "out.csv", "folder"} {
		b.Run(name, func(b *testing.B) {
			destination := job.Destination{File: filepath.Join(b.TempDir(), name)}
			if name == "folder" {
				destination = job.Destination{Dir: b.TempDir()}
			}
			w, err := reserve(b, destination).Begin(job.Defaults().Shape)
			check(b, err)
			b.SetBytes(4000)
			for i := range b.N {
				r := page(i, fmt.Sprintf("https://h%d.com/item/%d", i%100, i), text.String()[i%300*4000:][:4000])
				check(b, w.Write(&r))
			}
			check(b, w.Close())
		})
	}
}
