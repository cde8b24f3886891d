package submitter

import (
	"bytes"
	"regexp"
	"unicode/utf8"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/charmap"
	"golang.org/x/text/encoding/htmlindex"
	"golang.org/x/text/encoding/ianaindex"
	"golang.org/x/text/encoding/unicode"
)

// encodingDeclaration matches an XML declaration that names an encoding.
var encodingDeclaration = regexp.MustCompile(`^<\?xml\s[^>]*?encoding\s*=\s*["']([^"']*)["'][^>]*>`)

// inUTF8 converts a body whose encoding only its Content-Type or its first bytes tell. It returns any
// other body as it is, and then the XML parser follows the declaration.
func inUTF8(body, contentType []byte) []byte {
	from := utf16Of(body)
	if from == nil && !endsInUTF8(contentType) {
		from = labelledEncoding(body, charsetOf(contentType))
	}
	if from == nil {
		return body
	}
	converted, err := from.NewDecoder().Bytes(body)
	if err != nil {
		return body
	}
	// The declaration is no longer true, and would have the parser convert once more.
	return converted[len(encodingDeclaration.Find(converted)):]
}

// utf16Of knows UTF-16 by its byte-order mark or, since XML and JSON start with ASCII, by every other byte being zero.
func utf16Of(body []byte) encoding.Encoding {
	switch {
	case len(body) < 4 || body[0] == 0 && body[1] == 0:
		return nil
	case body[0] == 0xFE && body[1] == 0xFF, body[0] == 0 && body[2] == 0:
		return unicode.UTF16(unicode.BigEndian, unicode.UseBOM)
	case body[0] == 0xFF && body[1] == 0xFE, body[1] == 0 && body[3] == 0:
		return unicode.UTF16(unicode.LittleEndian, unicode.UseBOM)
	}
	return nil
}

// endsInUTF8 knows the usual Content-Type, which spares nearly every reply the search for its charset.
func endsInUTF8(contentType []byte) bool {
	return bytes.HasSuffix(contentType, []byte("charset=UTF-8")) || bytes.HasSuffix(contentType, []byte("charset=utf-8"))
}

func charsetOf(contentType []byte) []byte {
	for parameter := range bytes.SplitSeq(contentType, []byte(";")) {
		name, value, _ := bytes.Cut(parameter, []byte("="))
		if bytes.EqualFold(bytes.TrimSpace(name), []byte("charset")) {
			return bytes.Trim(value, `"' `)
		}
	}
	return nil
}

// labelledEncoding returns the encoding that a charset names, or nil if the body needs no conversion from it.
func labelledEncoding(body, label []byte) encoding.Encoding {
	if len(label) == 0 || bytes.EqualFold(label, []byte("utf-8")) || bytes.HasPrefix(body, byteOrderMark) {
		return nil
	}
	const escape = 0x1B // ISO-2022 writes all its characters as ASCII after this one.
	valid := utf8.Valid(body)
	if valid && utf8.RuneCount(body) == len(body) && bytes.IndexByte(body, escape) < 0 {
		return nil
	}
	// The document knows its encoding better than a gateway does, unless its bytes belie it.
	if declared := encodingDeclaration.FindSubmatch(body); declared != nil && (valid || !bytes.EqualFold(declared[1], []byte("utf-8"))) {
		return nil
	}
	named, err := htmlindex.Get(string(label))
	if err != nil {
		named, _ = ianaindex.IANA.Encoding(string(label)) // It knows EBCDIC, and gives nil for an unknown name.
	}
	// Servlet containers say ISO-8859-1 when nobody has told them, and real text in it is never valid UTF-8.
	if valid && named == charmap.Windows1252 {
		return nil
	}
	return named
}
