// Package model gives each block of a page the probability that it is main content.
//
// A lexicon weighs words and class names. A first forest scores each block from those weights and from
// the shape of the page around it. A second forest sees the same features and how the first scored the
// block's neighbours, containers and look-alikes.
package model

import (
	"encoding/binary"
	"errors"
	"fmt"
)

// Model is everything that training learns.
type Model struct {
	Lexicon       Lexicon
	First, Second Forest
}

// header starts a stored model. Entries and trees follow, little-endian.
type header struct {
	Features, Entries, First, Second uint32
}

// Encode returns the stored form of m.
func (m *Model) Encode() ([]byte, error) {
	var entries []Entry
	for _, e := range m.Lexicon.Slots {
		if e.Weights != [Uses]int8{} {
			entries = append(entries, e)
		}
	}
	head := header{Features, uint32(len(entries)), uint32(len(m.First)), uint32(len(m.Second))}
	data, errHead := binary.Append(nil, binary.LittleEndian, head)
	data, errEntries := binary.Append(data, binary.LittleEndian, entries)
	data, errFirst := binary.Append(data, binary.LittleEndian, m.First)
	data, errSecond := binary.Append(data, binary.LittleEndian, m.Second)
	return data, errors.Join(errHead, errEntries, errFirst, errSecond)
}

// Decode reads what Encode wrote.
func Decode(data []byte) (*Model, error) {
	var head header
	n, err := binary.Decode(data, binary.LittleEndian, &head)
	if err != nil {
		return nil, fmt.Errorf("read the model's header: %w", err)
	}
	if head.Features != Features {
		return nil, fmt.Errorf("the model has %d features and the code %d: train it again", head.Features, Features)
	}
	entries, trees := make([]Entry, head.Entries), make(Forest, head.First+head.Second)
	size, err := binary.Decode(data[n:], binary.LittleEndian, entries)
	if err != nil {
		return nil, fmt.Errorf("read the model's lexicon: %w", err)
	}
	if _, err := binary.Decode(data[n+size:], binary.LittleEndian, trees); err != nil {
		return nil, fmt.Errorf("read the model's trees: %w", err)
	}
	return &Model{Lexicon: NewLexicon(entries), First: trees[:head.First], Second: trees[head.First:]}, nil
}
