package template

import (
	"encoding/json"
	"encoding/xml"
	"errors"
	"io"
	"regexp"
	"strings"
)

var xmlDeclaration = regexp.MustCompile(`^<\?xml\s+version\s*=\s*("1\.0"|'1\.0')` +
	`(\s+encoding\s*=\s*("[\w.-]+"|'[\w.-]+'))?(\s+standalone\s*=\s*("(yes|no)"|'(yes|no)'))?\s*\?>$`)

// walkXML parses a document and shows each token, with its place in the text, to visit. It adds the
// rules of well-formedness that encoding/xml leaves to its caller.
func walkXML(text string, visit func(token xml.Token, start, end int) *fault) *fault {
	// The decoder does not look at the characters of comments and instructions.
	for i := 0; i < len(text); i++ {
		var bad *flaw
		if i, _, bad = escapers[xmlText].next(text, i); bad != nil {
			return faultf(i, "the text %s", bad.reason)
		}
	}
	dec := xml.NewDecoder(strings.NewReader(text))
	// The text is UTF-8 whatever its declaration says, and is sent under that label.
	dec.CharsetReader = func(_ string, r io.Reader) (io.Reader, error) { return r, nil }
	depth := 0
	rooted := false
	for {
		start := int(dec.InputOffset())
		token, err := dec.Token()
		end := int(dec.InputOffset())
		if errors.Is(err, io.EOF) {
			if !rooted {
				return notXML(end, "there is no root element")
			}
			return nil
		}
		if syntax, ok := errors.AsType[*xml.SyntaxError](err); ok {
			return notXML(max(end-1, 0), syntax.Msg)
		}
		if err != nil {
			return notXML(start, strings.TrimPrefix(err.Error(), "xml: "))
		}
		raw := text[start:end]
		switch token := token.(type) {
		case xml.StartElement:
			if depth == 0 && rooted {
				return notXML(start, "there is a second root element")
			}
			if reason := checkAttributes(token.Attr, raw); reason != "" {
				return notXML(start, reason)
			}
			depth++
			rooted = true
		case xml.EndElement:
			depth--
		case xml.CharData:
			if rest := strings.TrimLeft(raw, space); depth == 0 && rest != "" {
				return notXML(end-len(rest), "there is text outside the root element")
			}
		case xml.ProcInst:
			if strings.EqualFold(token.Target, "xml") && (start > 0 || !xmlDeclaration.MatchString(raw)) {
				return notXML(start, `the XML declaration must come first, and read like <?xml version="1.0" encoding="UTF-8"?>`)
			}
		case xml.Directive:
			if rooted || !strings.HasPrefix(raw, "<!DOCTYPE") {
				return notXML(start, "<! starts neither a comment, nor CDATA, nor a DOCTYPE before the root element")
			}
		}
		if f := visit(token, start, end); f != nil {
			return f
		}
	}
}

func notXML(offset int, reason string) *fault {
	return faultf(offset, "the XML is not well formed: %s", reason)
}

// checkAttributes returns what is wrong with the attributes of a start tag, or "".
func checkAttributes(attrs []xml.Attr, tag string) string {
	seen := map[xml.Name]bool{}
	for _, attr := range attrs {
		if seen[attr.Name] {
			return "the attribute " + attr.Name.Local + " is given twice"
		}
		seen[attr.Name] = true
		_, end := quoted(tag)
		tag = tag[end+1:]
		if strings.IndexByte(space+"/>", tag[0]) < 0 {
			return "no space follows the attribute " + attr.Name.Local
		}
	}
	return ""
}

// quoted returns the bounds of the first text in quotes. They are -1 if there is none.
func quoted(text string) (start, end int) {
	start = strings.IndexAny(text, `"'`) + 1
	if start == 0 {
		return -1, -1
	}
	length := strings.IndexByte(text[start:], text[start-1])
	if length < 0 {
		return -1, -1
	}
	return start, start + length
}

// foreignEncoding returns the bounds of the encoding's name in the XML declaration, if there is
// one and it is not UTF-8.
func foreignEncoding(text string) (start, end int, found bool) {
	const open = "<?xml"
	if len(text) <= len(open) || !strings.HasPrefix(text, open) || strings.IndexByte(space, text[len(open)]) < 0 {
		return 0, 0, false
	}
	declaration, _, _ := strings.Cut(text, "?>")
	at := strings.Index(declaration, "encoding")
	if at < 0 {
		return 0, 0, false
	}
	start, end = quoted(declaration[at:])
	// A declaration that holds a placeholder is left as it is, so that the compiler finds and refuses it.
	if start < 0 || strings.Contains(declaration, "<<") {
		return 0, 0, false
	}
	return at + start, at + end, !strings.EqualFold(declaration[at+start:at+end], utf8Label)
}

const utf8Label = "UTF-8"

// labelUTF8 makes the XML declaration name the encoding in which requests are sent.
func labelUTF8(text string) string {
	if start, end, found := foreignEncoding(text); found {
		return text[:start] + utf8Label + text[end:]
	}
	return text
}

func checkJSON(text []byte) *fault {
	if json.Valid(text) {
		return nil
	}
	err := json.Unmarshal(text, new(json.RawMessage))
	offset := 0
	if syntax, ok := errors.AsType[*json.SyntaxError](err); ok {
		offset = max(int(syntax.Offset)-1, 0)
	}
	return faultf(offset, "the JSON is not well formed: %v", err)
}
