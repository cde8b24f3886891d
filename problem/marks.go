package problem

import (
	"encoding/json"
	"hash/crc32"
	"strings"
)

// Marks say where the parts of a text lie. They are stored beside the text, which so keeps the words of
// the command line, and they hold nothing of what it quotes.
//
// They are a line of JSON for each part. Text after the last mark is Unknown, so a plain error has none.
// To put a Public text before another, put its marks before the other's.
type Marks string

// AllPublic marks a whole text as Public, whatever it is.
const AllPublic Marks = "public"

type mark struct {
	Length int  `json:"len"`
	Role   Role `json:"role,omitempty"`
	// Checksum is that of a Public part. It keeps marks from vouching for a text that was since replaced.
	Checksum uint32   `json:"crc,omitempty"`
	Remedy   Remedy   `json:"remedy,omitempty"`
	Args     []string `json:"args,omitempty"`
}

// Marks returns what Restore needs, besides the text, to tell the parts again. The kind is not kept.
func (p *Problem) Marks() Marks {
	var lines strings.Builder
	encoder := json.NewEncoder(&lines)
	for i, part := range p.Parts {
		if part.Role == Unknown && i == len(p.Parts)-1 {
			break
		}
		m := mark{Length: len(part.Text), Role: part.Role, Remedy: part.Remedy, Args: part.Args}
		if part.Role == Public {
			m.Checksum = checksum(part.Text)
		}
		_ = encoder.Encode(m) // a mark can always be encoded
	}
	return Marks(lines.String())
}

// Restore returns the problem of a stored text. From where the marks no longer fit, as in a text that was
// cut short or replaced, all of it counts as Quoted.
func Restore(text string, marks Marks) *Problem {
	p := &Problem{}
	if marks == AllPublic {
		p.add(Part{Text: text, Role: Public})
		return p
	}
	for line := range strings.Lines(string(marks)) {
		var m mark
		if json.Unmarshal([]byte(line), &m) != nil || !m.fits(text) {
			p.add(Part{Text: text, Role: Quoted})
			return p
		}
		p.add(Part{Text: text[:m.Length], Role: m.Role, Remedy: m.Remedy, Args: m.Args})
		text = text[m.Length:]
	}
	p.add(Part{Text: text})
	return p
}

// fits reports whether the mark can be that of the start of a text.
func (m mark) fits(text string) bool {
	if m.Length < 0 || m.Length > len(text) {
		return false
	}
	return m.Role != Public || m.Checksum == checksum(text[:m.Length])
}

func checksum(text string) uint32 { return crc32.ChecksumIEEE([]byte(text)) }
