package web

import (
	"bytes"
	"encoding/json"
	"net/http"
	"strconv"

	"github.com/sheaf/sheaf/batch/job"
)

// Reply sends the route's success, with value as JSON.
func Reply[T any](c *Call, value T) error { return Send(c.W, c.status, "application/json", value) }

// Send writes a whole answer.
func Send[T any](w http.ResponseWriter, status int, mediaType string, value T) error {
	body, err := job.Marshal(value)
	if err != nil {
		return err
	}
	return SendBytes(w, status, mediaType, append(body, '\n'))
}

// SendBytes writes a whole answer that is already encoded.
func SendBytes(w http.ResponseWriter, status int, mediaType string, body []byte) error {
	w.Header().Set("Content-Type", mediaType)
	w.Header().Set("Content-Length", strconv.Itoa(len(body)))
	w.WriteHeader(status)
	_, err := w.Write(body)
	return err
}

// ReplyWithList is Reply for a value with an empty list under key, whose elements fill adds. They are sent as they come,
// so memory does not follow their number. fill may also set the value's members that come after the list.
func ReplyWithList[T, E any](c *Call, value *T, key string, fill func(add func(E) error) error) error {
	// A failure within this much can still be answered as one. After that, the server breaks the answer off.
	const piece = 256 << 10
	list := []byte(`"` + key + `":[]`) // in a string, the quotes would be escaped
	whole, err := job.Marshal(value)
	if err != nil {
		return err
	}
	unsent := bytes.NewBuffer(whole[:bytes.Index(whole, list)+len(list)-1])
	encoder, separator := json.NewEncoder(unsent), ""
	encoder.SetEscapeHTML(false)
	c.W.Header().Set("Content-Type", "application/json")
	err = fill(func(element E) error {
		unsent.WriteString(separator)
		if err := encoder.Encode(element); err != nil {
			return err
		}
		unsent.Truncate(unsent.Len() - len("\n"))
		if separator = ","; unsent.Len() < piece {
			return nil
		}
		_, err := unsent.WriteTo(c.W)
		return err
	})
	if err != nil {
		return err
	}
	if whole, err = job.Marshal(value); err != nil {
		return err
	}
	unsent.Write(append(whole[bytes.Index(whole, list)+len(list)-1:], '\n'))
	_, err = unsent.WriteTo(c.W)
	return err
}

// Text is a part of a result as a JSON string, with no copy. It must be encoded before its entry's turn is over.
type Text []byte

// MarshalText gives it as it is.
func (t Text) MarshalText() ([]byte, error) { return t, nil }
