package output

import (
	"sync"
	"unicode"

	"codeberg.org/go-fonts/liberation/liberationsansbold"
	"codeberg.org/go-fonts/liberation/liberationsansregular"
	"golang.org/x/image/font"
	"golang.org/x/image/font/sfnt"
	"golang.org/x/image/math/fixed"
	"golang.org/x/text/unicode/norm"
)

// A face is one weight of the font that a PDF embeds.
type face struct {
	style string
	ttf   []byte
	// ems holds the width of each character, or -1 for one that cannot be drawn.
	ems []float32
}

type faces struct{ regular, bold face }

var loadFaces = sync.OnceValues(func() (*faces, error) {
	f := &faces{face{ttf: liberationsansregular.TTF}, face{style: "B", ttf: liberationsansbold.TTF}}
	if err := f.regular.measure(); err != nil {
		return nil, err
	}
	return f, f.bold.measure()
})

func (f *face) measure() error {
	parsed, err := sfnt.Parse(f.ttf)
	if err != nil {
		return err
	}
	var buf sfnt.Buffer
	f.ems = make([]float32, 1<<16) // fpdf draws nothing beyond U+FFFF
	for r := range rune(1 << 16) {
		f.ems[r] = -1
		glyph, err := parsed.GlyphIndex(&buf, r)
		if err != nil {
			return err
		}
		// The font has Hebrew, but fpdf would draw it from left to right.
		if glyph == 0 || !unicode.IsGraphic(r) || unicode.Is(unicode.Hebrew, r) {
			continue
		}
		advance, err := parsed.GlyphAdvance(&buf, glyph, fixed.I(1000), font.HintingNone)
		if err != nil {
			return err
		}
		f.ems[r] = float32(advance.Round()) / 1000
	}
	return nil
}

func (f *face) has(r rune) bool { return int(r) < len(f.ems) && f.ems[r] >= 0 }

// drawable joins letters with their accents, and spells out the characters that the font lacks.
func (f *face) drawable(text string) (_ string, spelled bool) {
	text = spacing.Replace(norm.NFC.String(text))
	shown := visible(text, f.has)
	return shown, shown != text
}

// em returns the width of a character, which must come from drawable.
func (f *face) em(r rune) float64 { return float64(max(f.ems[r], 0)) }

func (f *face) width(text string) (ems float64) {
	for _, r := range text {
		ems += f.em(r)
	}
	return ems
}
