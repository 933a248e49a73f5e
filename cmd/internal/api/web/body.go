package web

import (
	"bytes"
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"os"

	"github.com/go-json-experiment/json/jsontext"
)

// mostDepth bounds the nesting of a body. Parts of it are stored as JSON, which SQLite reads to a depth of 1,000.
const mostDepth = 100

// Members reads the body as a JSON object.
func (c *Call) Members() (members Members, err error) {
	body, err := c.body()
	if err != nil {
		return nil, err
	}
	if err := checkJSON(body); err != nil {
		return nil, err
	}
	if json.Unmarshal(body, &members) != nil || members == nil {
		return nil, Invalid("the body must be a JSON object")
	}
	return members, nil
}

func (c *Call) body() ([]byte, error) {
	most := int64(c.Limits.BodyBytes)
	tooLarge := NewProblem(PayloadTooLarge, "the body is larger than %d bytes", most)
	if c.R.ContentLength > most {
		return nil, tooLarge
	}
	body, err := io.ReadAll(http.MaxBytesReader(c.W, c.R.Body, most))
	if _, cut := errors.AsType[*http.MaxBytesError](err); cut {
		return nil, tooLarge
	} else if errors.Is(err, os.ErrDeadlineExceeded) {
		return nil, NewProblem(RequestTimeout, "the body took too long to arrive")
	} else if err != nil {
		return nil, Invalid("cannot read the body: %v", err)
	}
	return body, nil
}

// checkJSON refuses what encoding/json would quietly alter: of two members with one name it keeps the last, and it replaces bytes that are not UTF-8.
func checkJSON(body []byte) error {
	for decoder := jsontext.NewDecoder(bytes.NewBuffer(body)); ; {
		_, err := decoder.ReadToken()
		if bad, ok := errors.AsType[*jsontext.SyntacticError](err); ok {
			return Invalid("the body is not valid JSON at byte %d: %.200s", bad.ByteOffset, bad.Err.Error())
		}
		switch {
		case errors.Is(err, io.EOF):
			return nil
		case err != nil:
			return Invalid("the body is not valid JSON: %v", err)
		case decoder.StackDepth() > mostDepth:
			return Invalid("the body is nested more than %d deep at byte %d", mostDepth, decoder.InputOffset())
		}
	}
}

// Body reads the call's body into a struct, as Decode does.
func Body[T any](c *Call, into *T) error {
	members, err := c.Members()
	if err != nil {
		return err
	}
	return Decode(members, into)
}
