package input

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"
	"unicode/utf8"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/sheaf/sheaf/batch/job"
)

const wantItem = `want a URL in quotes, or an object with a "url"`

// An itemDecoder reads items in one pass over their JSON.
type itemDecoder struct {
	jsontext.Decoder
	// Neighbouring items mostly have the same settings, which are then checked once.
	lastOthers    []byte
	lastOverrides string
	lastErr       error
}

// reset lets bad UTF-8 and repeated keys through, since they spoil one item and not the source.
func (d *itemDecoder) reset(r io.Reader) {
	d.Reset(r, jsontext.AllowInvalidUTF8(true), jsontext.AllowDuplicateNames(true))
}

// readItem reads a URL string or an item object. Its errors are of syntax; any other fault is the item's Problem.
func (d *itemDecoder) readItem() (job.Item, error) {
	if d.PeekKind() == '{' {
		var o object
		if err := d.eachMember(func(key string) error { return o.readMember(&d.Decoder, key) }); err != nil {
			return job.Item{}, err
		}
		return d.finish(&o), nil
	}
	value, err := d.ReadValue()
	if err != nil || value.Kind() != '"' {
		return job.Item{Problem: wantItem}, err
	}
	typed, err := unquote(value)
	if err != nil {
		return job.Item{Problem: err.Error()}, nil
	}
	return job.NewItem(typed), nil
}

// eachMember reads an object. For each key, read must consume the value.
func (d *itemDecoder) eachMember(read func(key string) error) error {
	_, err := d.ReadToken()
	for err == nil {
		var token jsontext.Token
		if token, err = d.ReadToken(); err != nil || token.Kind() == '}' {
			break
		}
		err = read(token.String())
	}
	return err
}

func unquote(value jsontext.Value) (string, error) {
	if !utf8.Valid(value) {
		return "", job.ErrNotUTF8
	}
	if bytes.IndexByte(value, '\\') < 0 {
		return string(value[1 : len(value)-1]), nil
	}
	text, err := jsontext.AppendUnquote(nil, value)
	if err != nil {
		return "", errors.New(`a string holds half of a character, as a lone \u escape`)
	}
	return string(text), nil
}

// An object gathers the members of an item.
type object struct {
	url, id  string
	meta     []byte
	has      uint8
	others   []byte // the other members in JSON, each after a comma
	isResult bool   // a result line, whose other members are no settings
	overfull bool   // others lacks a member, for its size
	problem  error
}

// The bits of object.has.
const (
	hasURL = 1 << iota
	hasID
	hasMeta
)

func (o *object) readMember(decoder *jsontext.Decoder, key string) error {
	value, err := decoder.ReadValue()
	if err != nil {
		return err
	}
	var bit uint8
	switch job.NormalKey(key) {
	case "url":
		bit = hasURL
	case "external_id", "externalid":
		bit = hasID
	case "meta":
		bit = hasMeta
	case "status":
		o.isResult = slices.Contains(job.Endings(), job.Ending(bytes.Trim(value, `"`)))
	}
	switch kind := value.Kind(); {
	case bit == 0 && !o.isResult && len(o.others)+len(value) > maxItemBytes:
		o.overfull = true // which is no fault if the line proves to be a result
		return nil
	case bit == 0 && !o.isResult:
		o.others, _ = jsontext.AppendQuote(append(o.others, ','), key) // it mends bad UTF-8, and the key stays unknown
		o.others = append(append(o.others, ':'), value...)
		return nil
	case bit == 0 || kind == 'n':
		return nil
	case o.has&bit != 0:
		err = fmt.Errorf("%q is there twice", job.NormalKey(key))
	case len(value) > 6*maxItemBytes: // an escape is six bytes
		err = errTooLarge
	case bit == hasURL && kind == '"':
		o.url, err = unquote(value)
	case bit == hasURL:
		err = errors.New(`want a string under "url"`)
	case bit == hasID && kind == '"':
		o.id, err = unquote(value)
	case bit == hasID && kind == '0':
		o.id = string(value) // its digits, however many there are
	case bit == hasID:
		err = errors.New(`want a string or a number under "external_id"`)
	case nestsDeeper(value, maxMetaDepth):
		err = fmt.Errorf(`"meta" is nested more than %d deep`, maxMetaDepth)
	default:
		o.meta = compact(value)
	}
	o.has, o.problem = o.has|bit, cmp.Or(o.problem, err)
	return nil
}

// maxMetaDepth keeps a result line within what jq and the JSON libraries of other languages read.
const maxMetaDepth = 100

func nestsDeeper(value jsontext.Value, depth int) bool {
	if len(value) <= 2*depth {
		return false
	}
	var d itemDecoder
	d.reset(bytes.NewBuffer(value))
	for d.StackDepth() <= depth {
		if _, err := d.ReadToken(); err != nil {
			return false
		}
	}
	return true
}

func compact(value jsontext.Value) []byte {
	if !bytes.ContainsAny(value, " \t\n") {
		return bytes.Clone(value)
	}
	var buffer bytes.Buffer
	_ = json.Compact(&buffer, value) // it has been parsed already
	return buffer.Bytes()
}

func (o *object) members() (members map[string]json.RawMessage) {
	if len(o.others) > 0 {
		_ = json.Unmarshal(slices.Concat([]byte{'{'}, o.others[1:], []byte{'}'}), &members) // it has been parsed already
	}
	return members
}

func (d *itemDecoder) finish(o *object) job.Item {
	item := job.NewItem(o.url)
	item.ExternalID, item.Meta = o.id, o.meta
	var settingsErr error
	if !o.isResult && (len(o.others) > 0 || o.overfull) {
		item.Overrides, settingsErr = d.overrides(o)
	}
	if o.has&hasURL == 0 {
		item.Problem = `want a string under "url"`
	}
	// A mistyped "url" is best explained as an unknown key.
	if err := cmp.Or(settingsErr, o.problem); err != nil {
		item.Problem = err.Error()
	}
	return item
}

func (d *itemDecoder) overrides(o *object) (string, error) {
	if o.overfull {
		return "", errTooLarge
	}
	if !bytes.Equal(o.others, d.lastOthers) {
		var patch job.Patch
		d.lastOthers, d.lastOverrides = o.others, ""
		if patch, d.lastErr = job.ParseObject(o.members(), job.InItem, "url", "external_id", "meta"); d.lastErr == nil {
			d.lastOverrides, d.lastErr = job.EncodeOverrides(patch)
		}
	}
	return d.lastOverrides, d.lastErr
}
