package input

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/sheaf/sheaf/batch/job"
)

// readJSONLines reads one item a line. A line that is not JSON spoils only itself.
func (s *source) readJSONLines(r io.Reader) error {
	return eachLine(r, maxEntryBytes, func(line []byte, number int) error { return s.add(jsonItem(line), number) })
}

func isListKey(key string) bool {
	key = job.NormalKey(key)
	return key == "urls" || key == "items"
}

// A document is a JSON source, read a value at a time.
type document struct {
	*source
	decoder *json.Decoder
	lines   *lineCounter
}

// readJSON reads arrays of items, objects that hold such an array, and items that stand alone.
func (s *source) readJSON(r io.Reader) error {
	lines := &lineCounter{r: r}
	d := document{s, json.NewDecoder(lines), lines}
	for {
		token, err := d.decoder.Token()
		if errors.Is(err, io.EOF) {
			return nil
		}
		if typed, isString := token.(string); isString {
			err = s.add(job.NewItem(typed), d.line())
		} else if token == json.Delim('[') {
			err = d.readElements()
		} else if token == json.Delim('{') {
			err = d.readObject()
		} else if err == nil {
			err = errors.New(`want an array of URLs or items, or an object with "urls" or "items"`)
		}
		if err != nil {
			return d.explain(err)
		}
	}
}

func (d *document) line() int { return d.lines.at(d.decoder.InputOffset()) }

func (d *document) explain(err error) error {
	if _, passed := errors.AsType[emitError](err); passed {
		return err
	}
	line := d.line()
	if errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) {
		err = errors.New("the JSON is cut short")
	} else if _, bad := errors.AsType[*json.SyntaxError](err); bad {
		// The decoder's own offset leaves out the tokens that it has returned, so find the fault in what it holds.
		rest, _ := io.ReadAll(d.decoder.Buffered())
		value := bytes.TrimLeft(rest, " \t\n,:")
		end := len(rest) - len(value)
		if inner, ok := errors.AsType[*json.SyntaxError](json.NewDecoder(bytes.NewReader(value)).Decode(new(json.RawMessage))); ok {
			end += int(inner.Offset) - 1
		}
		line, err = line+bytes.Count(rest[:end], []byte{'\n'}), fmt.Errorf("not valid JSON: %w", err)
	}
	return d.errorAt(line, err)
}

func (d *document) readElements() error {
	var element json.RawMessage
	for d.decoder.More() {
		if err := d.decoder.Decode(&element); err != nil {
			return err
		}
		if err := d.add(jsonItem(element), d.line()-bytes.Count(element, []byte{'\n'})); err != nil {
			return err
		}
	}
	_, err := d.decoder.Token()
	return err
}

func (d *document) readObject() error {
	members, lists, line := map[string]json.RawMessage{}, 0, d.line()
	for d.decoder.More() {
		token, err := d.decoder.Token()
		if err != nil {
			return err
		}
		key, _ := token.(string)
		if !isListKey(key) {
			var value json.RawMessage
			if err := d.decoder.Decode(&value); err != nil {
				return err
			}
			members[key] = value
			continue
		}
		if token, err = d.decoder.Token(); err != nil {
			return err
		} else if token == nil {
			continue
		}
		if lists++; token != json.Delim('[') || lists > 1 {
			return errors.New(`want one array, under either "urls" or "items"`)
		}
		if err := d.readElements(); err != nil {
			return err
		}
	}
	if _, err := d.decoder.Token(); err != nil {
		return err
	}
	if lists == 0 {
		return d.add(objectItem(members), line)
	}
	return d.takeSettings(members)
}

func (d *document) takeSettings(members map[string]json.RawMessage) error {
	patch, err := job.ParseObject(members, job.InJob, "urls", "items")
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

// A lineCounter gives the line of an offset in what has been read through it.
type lineCounter struct {
	r      io.Reader
	read   int64
	breaks []int64 // the offsets of the line feeds that have not been passed
	passed int
}

func (c *lineCounter) Read(p []byte) (int, error) {
	n, err := c.r.Read(p)
	for i, b := range p[:n] {
		if b == '\n' {
			c.breaks = append(c.breaks, c.read+int64(i))
		}
	}
	c.read += int64(n)
	return n, err
}

// at must be called with offsets that never fall.
func (c *lineCounter) at(offset int64) int {
	n, _ := slices.BinarySearch(c.breaks, offset)
	c.breaks, c.passed = c.breaks[n:], c.passed+n
	return c.passed + 1
}
