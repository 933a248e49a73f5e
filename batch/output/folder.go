package output

import (
	"cmp"
	"errors"
	"fmt"
	"net/url"
	"os"
	"path"
	"strings"
	"unicode"

	"github.com/zeebo/xxh3"

	"github.com/sheaf/sheaf/batch/job"
)

const indexName = "index.jsonl"

// A Folder writes a file for each page and format, under a folder for each host, and an index of result lines
// in which "files" stands for the content.
type Folder struct {
	index *stream
	root  *os.Root // no path leaves it, not even through a link
	taken map[uint64]struct{}
}

func newFolder(dir string, index *stream) (*Folder, error) {
	root, err := os.OpenRoot(dir)
	if err != nil {
		return nil, writeError(err)
	}
	return &Folder{index: index, root: root, taken: map[uint64]struct{}{}}, nil
}

// Write writes one result's files, and then its line.
func (f *Folder) Write(r *job.Result) error {
	entry := *r
	entry.Content = job.Content{Data: r.Content.Data}
	line := entry.AppendJSON(nil)
	if r.Content.Present() {
		line = append(line[:len(line)-1], `,"files":{`...)
		stem := f.stem(r)
		for _, part := range r.Content.Parts() {
			if *part.Bytes == nil {
				continue
			}
			name := stem + extension(part.Format, r.FinalURL)
			if err := f.writePage(name, *part.Bytes); err != nil {
				return writeError(fmt.Errorf("in %s: %w", f.root.Name(), err))
			}
			line = fmt.Appendf(line, `"%s":"%s",`, part.Format, name) // a name holds nothing that JSON escapes
		}
		line = append(line[:len(line)-1], "}}"...)
	}
	return f.index.WriteLine(append(line, '\n'))
}

func (f *Folder) writePage(name string, content []byte) error {
	const flags = os.O_WRONLY | os.O_CREATE | os.O_TRUNC
	file, err := f.root.OpenFile(name, flags, 0o666)
	if errors.Is(err, os.ErrNotExist) {
		if err = f.root.Mkdir(path.Dir(name), 0o777); err == nil {
			file, err = f.root.OpenFile(name, flags, 0o666)
		}
	}
	if err != nil {
		return err
	}
	if _, err = file.Write(content); err == nil {
		err = syncPage(file)
	}
	return cmp.Or(err, file.Close())
}

// Flush passes on the index's buffered lines.
func (f *Folder) Flush() error { return f.index.Flush() }

// Spare says that the work was cut short. An index in which nothing has changed yet then stays as it is.
func (f *Folder) Spare() { f.index.Spare() }

// Close syncs the pages and the index to disk.
func (f *Folder) Close() error {
	defer f.root.Close()
	if err := f.index.Close(); err != nil || f.index.file == nil {
		return err
	}
	return writeError(syncPages(f.index.file))
}

// stem shows the URL, and ends in its hash, so that a page has the same name in every job and no two pages share one.
// A URL that is in the list again gets its seq added.
func (f *Folder) stem(r *job.Result) string {
	u, _ := job.ParseURL(r.URL) // it has been fetched
	target, err := url.PathUnescape(u.Target)
	if err != nil {
		target = u.Target
	}
	host := cmp.Or(slug(strings.ReplaceAll(u.Host, ":", "_"), "._"), "host")
	if host == indexName || isDeviceName(host) {
		host = "_" + host
	}
	stem := fmt.Sprintf("%s/%s-%010x", host, cmp.Or(slug(target, "_"), "index"), xxh3.HashString(r.URL)>>24)
	key := xxh3.HashString(stem)
	if _, repeat := f.taken[key]; repeat {
		return fmt.Sprintf("%s_%d", stem, r.Seq)
	}
	f.taken[key] = struct{}{}
	return stem
}

// slug keeps letters, digits and the given marks, in lower case, and puts one hyphen for each run of anything else.
func slug(text, marks string) string {
	const longest = 100 // bytes; most file systems allow 255
	var kept []byte
	for _, r := range strings.ToLower(text) {
		if len(kept) >= longest {
			break
		}
		if unicode.IsLetter(r) || unicode.IsDigit(r) || strings.ContainsRune(marks, r) {
			kept = append(kept, string(r)...)
		} else if len(kept) > 0 && kept[len(kept)-1] != '-' {
			kept = append(kept, '-')
		}
	}
	return strings.Trim(string(kept), "-.")
}

// isDeviceName reports whether Windows would take the name for a device.
func isDeviceName(name string) bool {
	switch base, _, _ := strings.Cut(name, "."); strings.TrimRight(base, "0123456789") {
	case "con", "prn", "aux", "nul", "com", "lpt":
		return true
	}
	return false
}

func extension(format job.Format, finalURL string) string {
	switch format {
	case job.Markdown:
		return ".md"
	case job.HTML:
		return ".html"
	case job.Text:
		return ".txt"
	case job.Screenshot:
		return ".screenshot.png"
	case job.Base64:
		u, _ := job.ParseURL(finalURL)
		if own := strings.ToLower(path.Ext(u.Path())); len(own) > 1 && len(own) <= 6 && own[1:] == slug(own, "") && !strings.Contains(own, "-") {
			return own
		}
		return ".bin"
	}
	return "." + string(format) + ".json"
}
