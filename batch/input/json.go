package input

import (
	"bytes"
	"errors"
	"fmt"
	"io"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/sheaf/sheaf/batch/job"
)

// readJSONLines reads one item a line. A line that is not JSON spoils only itself.
func (s *source) readJSONLines(r io.Reader) error {
	var items itemDecoder
	var buffer bytes.Buffer
	return eachLine(r, maxEntryBytes, func(line []byte, number int) error {
		if line[0] != '{' && line[0] != '"' {
			if !hasScheme(string(line[:min(len(line), len("https://"))])) {
				return s.add(job.Item{Problem: wantItem}, number)
			}
			return s.add(job.NewItem(string(line)), number)
		}
		buffer = *bytes.NewBuffer(line) // the decoder reads a Buffer in place
		items.reset(&buffer)
		item, err := items.readItem()
		if err != nil {
			item = job.Item{Problem: describeJSON(err).Error()}
		} else if items.InputOffset() < int64(len(line)) {
			item = job.Item{Problem: "not valid JSON Lines: something follows the item on its line"}
		}
		return s.add(item, number)
	})
}

// describeJSON leaves out the library's name and byte offsets.
func describeJSON(err error) error {
	if bad, ok := errors.AsType[*jsontext.SyntacticError](err); ok {
		if bad.Err.Error() == "exceeded max depth" {
			return errors.New("the JSON is nested more than 10000 deep") // the library's limit
		}
		err = fmt.Errorf("not valid JSON: %w", bad.Err)
	}
	if errors.Is(err, io.ErrUnexpectedEOF) {
		return errors.New("the JSON is cut short")
	}
	return err
}

func isListKey(key string) bool {
	key = job.NormalKey(key)
	return key == "urls" || key == "items"
}

// A document is a JSON source, read a value at a time.
type document struct {
	*source
	itemDecoder
	lines lineCounter
}

// readJSON reads arrays of items, objects that hold such an array, and items that stand alone.
func (s *source) readJSON(r io.Reader) error {
	d := &document{source: s, lines: lineCounter{r: r}}
	d.reset(&d.lines)
	for {
		var err error
		switch d.PeekKind() {
		case '"':
			err = d.readElement()
		case '[':
			err = d.readArray()
		case '{':
			err = d.readObject()
		default:
			if _, err = d.ReadToken(); errors.Is(err, io.EOF) {
				return nil
			} else if err == nil {
				err = errors.New(`want an array of URLs or items, or an object with "urls" or "items"`)
			}
		}
		if err != nil {
			return d.place(err)
		}
	}
}

// lineAhead gives the line of the byte that lies n past the decoder's position.
func (d *document) lineAhead(n int) int {
	unread := d.UnreadBuffer()
	return 1 + d.lines.breaks - bytes.Count(unread[min(max(n, 0), len(unread)):], []byte{'\n'})
}

// nextLine gives the line of the value that PeekKind has seen.
func (d *document) nextLine() int {
	unread := d.UnreadBuffer()
	return d.lineAhead(len(unread) - len(bytes.TrimLeft(unread, " \t\n,")))
}

func (d *document) place(err error) error {
	if _, passed := errors.AsType[emitError](err); passed {
		return err
	}
	ahead := 0
	if bad, ok := errors.AsType[*jsontext.SyntacticError](err); ok {
		ahead = int(bad.ByteOffset - d.InputOffset())
	} else if d.lines.err != nil {
		err = d.lines.err
	}
	return d.errorAt(d.lineAhead(ahead), describeJSON(err))
}

func (d *document) readElement() error {
	line := d.nextLine()
	item, err := d.readItem()
	if err != nil {
		return err
	}
	return d.add(item, line)
}

func (d *document) readArray() error {
	_, err := d.ReadToken()
	for err == nil && d.PeekKind() != ']' {
		err = d.readElement()
	}
	if err == nil {
		_, err = d.ReadToken()
	}
	return err
}

// readObject reads an object at the top, which is a job if it has a list and else an item.
func (d *document) readObject() error {
	var o object
	line, lists := d.nextLine(), 0
	err := d.eachMember(func(key string) error {
		switch kind := d.PeekKind(); {
		case !isListKey(key):
			return o.readMember(&d.Decoder, key)
		case kind == 'n' || kind == 0: // null, or bad syntax to report
			return d.SkipValue()
		case kind != '[' || lists > 0:
			return errors.New(`want one array, under either "urls" or "items"`)
		}
		lists++
		return d.readArray()
	})
	switch {
	case err != nil:
		return err
	case o.overfull && lists > 0:
		return errors.New("the settings beside the list are larger than 1 MiB")
	case lists == 0 && o.has&hasURL == 0 && len(o.others) > 0:
		if _, err := job.ParseObject(o.members(), job.InJob, "urls", "items", "url"); err != nil {
			return fmt.Errorf(`there is no "urls", "items" or "url"; %w`, err)
		}
		return errors.New(`there is no "urls", "items" or "url"`)
	case lists == 0:
		return d.add(d.finish(&o), line)
	case o.has != 0:
		return errors.New(`"url", "external_id" and "meta" belong in an item, not beside the list`)
	}
	return d.takeSettings(&o)
}

func (d *document) takeSettings(o *object) error {
	patch, err := job.ParseObject(o.members(), job.InJob, "urls", "items")
	if err != nil || len(patch) == 0 {
		return err
	}
	if d.settings == nil {
		return errors.New("a stream cannot hold job settings; give them as flags")
	}
	for _, assignment := range patch {
		assignment.Label = d.name + ": " + assignment.Label
		*d.settings = append(*d.settings, assignment)
	}
	return nil
}

// A lineCounter counts the line feeds that are read through it.
type lineCounter struct {
	r      io.Reader
	breaks int
	err    error // of r, other than its end
}

func (c *lineCounter) Read(p []byte) (int, error) {
	n, err := c.r.Read(p)
	if c.breaks += bytes.Count(p[:n], []byte{'\n'}); !errors.Is(err, io.EOF) {
		c.err = err
	}
	return n, err
}
