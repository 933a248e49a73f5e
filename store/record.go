package store

import (
	"bytes"
	"errors"
	"fmt"

	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zstd"
	"github.com/zeebo/xxh3"

	"github.com/sheaf/sheaf/batch/job"
)

// A Record is a result as it is stored. Its Content is set only between a Codec's Unpack and its next use.
type Record struct {
	job.Result
	Commit       int64 // rises by one with each result of the job
	Packed       [job.PartCount][]byte
	ContentBytes int64
	PageKey      int64
	Fingerprint  int64
	Validators   Validators

	// These two are not read back.
	AnsweredHost string      // if set, is stored as a host that has answered
	Release      job.Credits // what its job held of a key's allowance for this item
}

// Validators let a later job ask a site whether a page has changed.
type Validators struct {
	ETag, LastModified string
	SettingsKey        int64 // the content serves only a job whose settings hash to the same
}

// PageKey identifies an item's page across jobs.
func PageKey(item *job.Item) int64 { return int64(xxh3.HashString(item.Page() + item.Variant())) }

// PackedSize is the number of bytes that the record's content takes in the database.
func (r *Record) PackedSize() (size int) {
	for _, part := range r.Packed {
		size += len(part)
	}
	return size
}

// A Codec compresses and decompresses content. The zero value is ready, and serves one goroutine.
type Codec struct {
	encoders [2]*zstd.Encoder // for large parts and for small ones
	decoder  *zstd.Decoder
	gunzip   gzip.Reader
	scratch  []byte
	parts    [job.PartCount][]byte
}

// keptBuffer is the size above which a buffer is not kept for the next page.
const keptBuffer = 4 << 20

func reuse(buffer []byte) []byte {
	if cap(buffer) > keptBuffer || buffer == nil {
		return []byte{}
	}
	return buffer[:0]
}

// Pack compresses r's Content into r. If gzippedHTML is not nil, it stands for the html part as it is.
func (c *Codec) Pack(r *Record, gzippedHTML []byte) (err error) {
	r.ContentBytes, r.Fingerprint = r.Content.Size(), r.Content.Fingerprint()
	for i, part := range r.Content.Parts() {
		switch {
		case *part.Bytes == nil:
		case part.Format == job.HTML && gzippedHTML != nil:
			r.Packed[i] = gzippedHTML
		default:
			if r.Packed[i], err = c.compress(*part.Bytes); err != nil {
				return err
			}
		}
	}
	return nil
}

func (c *Codec) compress(part []byte) (_ []byte, err error) {
	// Below this size, building Huffman tables takes longer than all else that is done to a page, and saves little.
	const smallPart = 2 << 10
	small, encoder := len(part) < smallPart, &c.encoders[0]
	if small {
		encoder = &c.encoders[1]
	}
	if *encoder == nil {
		*encoder, err = zstd.NewWriter(nil, zstd.WithEncoderLevel(zstd.SpeedFastest), zstd.WithEncoderConcurrency(1), zstd.WithZeroFrames(true),
			zstd.WithWindowSize(256<<10), zstd.WithLowerEncoderMem(true), zstd.WithNoEntropyCompression(small))
		if err != nil {
			return nil, err
		}
	}
	packed := (*encoder).EncodeAll(part, c.scratch)
	c.scratch = reuse(packed)
	return bytes.Clone(packed), nil
}

// ErrDamagedContent says that what is stored of one page fails its checksum.
var ErrDamagedContent = errors.New("damaged")

// Unpack sets r's Content. It is valid until the next Unpack.
func (c *Codec) Unpack(r *Record) (err error) {
	for i, part := range r.Content.Parts() {
		if r.Packed[i] == nil {
			continue
		}
		if c.parts[i], err = c.decompress(reuse(c.parts[i]), r.Packed[i]); err != nil {
			return fmt.Errorf("the stored %s of item %d is %w (%v)", part.Format, r.Seq, ErrDamagedContent, err.Error())
		}
		*part.Bytes = c.parts[i]
	}
	return nil
}

func (c *Codec) decompress(dst, packed []byte) (_ []byte, err error) {
	if bytes.HasPrefix(packed, []byte{0x1f, 0x8b}) {
		if err := c.gunzip.Reset(bytes.NewReader(packed)); err != nil {
			return nil, err
		}
		out := bytes.NewBuffer(dst)
		_, err := out.ReadFrom(&c.gunzip)
		return out.Bytes(), err
	}
	if c.decoder == nil {
		if c.decoder, err = zstd.NewReader(nil, zstd.WithDecoderConcurrency(1)); err != nil {
			return nil, err
		}
	}
	return c.decoder.DecodeAll(packed, dst)
}

// Disown lets the content of the last Unpack outlive the next.
func (c *Codec) Disown() { clear(c.parts[:]) }
