package input

import (
	"bufio"
	"bytes"
	"cmp"
	"compress/gzip"
	"context"
	"errors"
	"io"
	"path"
	"strings"

	"golang.org/x/text/encoding/ianaindex"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"mdmbatch/problem"
)

// notText lists the first bytes of files that people take for text, with what to tell them.
var notText = []struct{ magic, advice string }{
	{"PK\x03\x04", "is an Excel workbook or a zip archive, not text. Save the sheet as CSV UTF-8, or unpack the archive"},
	{compoundMagic, "is an Excel workbook, not text. Save the sheet as CSV UTF-8"},
	{"\x1f\x8b", "is packed with gzip. Unpack it, or end its name in .gz"},
	{"%PDF-", "is a PDF document, not text. Export the data as CSV UTF-8"},
}

// openText returns the lines of the source's file, unpacked, decoded and past Skip. inputType is for messages.
func openText(ctx context.Context, src Source, inputType string) (*lines, error) {
	if src.Data == nil {
		return nil, problem.Errorf("the input type %s reads a file, and the task names none. Add <File>…</File>, or use the input type db for a query", inputType)
	}
	l := &lines{ctx: ctx, name: cmp.Or(src.Name, "the input"), encoding: cmp.Or(src.Encoding, "UTF-8")}
	enc, err := ianaindex.IANA.Encoding(l.encoding)
	if err != nil || enc == nil {
		return nil, problem.Errorf("input.encoding: %q is not a supported encoding. Use an IANA name such as UTF-8, windows-1252 or UTF-16LE", l.encoding)
	}
	data := src.Data
	if strings.EqualFold(path.Ext(src.Name), ".gz") {
		if data, err = gzip.NewReader(data); err != nil {
			return nil, l.readError(err)
		}
	}
	buffered := bufio.NewReader(data)
	start, err := buffered.Peek(8)
	if err != nil && !errors.Is(err, io.EOF) {
		return nil, l.readError(err)
	}
	for _, kind := range notText {
		if bytes.HasPrefix(start, []byte(kind.magic)) {
			return nil, problem.Errorf("%s %s", l.name, kind.advice)
		}
	}
	// UTF-8 is passed on as it is, because its decoder would paper over bad bytes.
	decoder := transform.Transformer(transform.Nop)
	if enc != unicode.UTF8 {
		decoder = enc.NewDecoder()
	}
	// A byte-order mark overrides the setting, and messages must name the encoding in force.
	switch {
	case bytes.HasPrefix(start, []byte("\xef\xbb\xbf")):
		l.encoding = "UTF-8"
	case bytes.HasPrefix(start, []byte("\xff\xfe")), bytes.HasPrefix(start, []byte("\xfe\xff")):
		l.encoding = "UTF-16"
		l.decoded = true
	default:
		l.decoded = enc != unicode.UTF8
	}
	l.src = transform.NewReader(buffered, unicode.BOMOverride(decoder))
	return l, l.skipTo(int64(src.Skip))
}

// readError explains a failure to get the file's bytes. It never wraps io.EOF, which callers would
// take for a clean end.
func (l *lines) readError(err error) error {
	switch {
	case errors.Is(err, io.EOF), errors.Is(err, io.ErrUnexpectedEOF):
		return problem.Errorf("%s is cut short. Copy the whole file again", l.name)
	case errors.Is(err, gzip.ErrHeader), errors.Is(err, gzip.ErrChecksum):
		return problem.Errorf("%s is damaged, or is not a gzip file (%w). Copy it again, or take .gz off its name if it is plain text", l.name, err)
	}
	return problem.Errorf("cannot read %s: %w", l.name, err)
}
