package copybook

import "strings"

// readEdited reads a number that was laid out for print, such as $1,234.50CR.
func (f *format) readEdited(it *item, data, digits []byte) (n number, ok bool) {
	if end := len(it.mask) - 2; end > 0 && (it.mask[end] == 'C' || it.mask[end] == 'D') {
		n.negative = data[end] == f.page.ascii[it.mask[end]] && data[end+1] == f.page.ascii[it.mask[end+1]]
		if n.negative {
			data = data[:end]
		}
	}
	point := -1 // how many digits stand before the point
	last := -1  // the position of the number's last character so far
	signed := n.negative
	for i, b := range data {
		switch r := f.page.runes[b]; {
		case r >= '0' && r <= '9' && (last < 0 || last == i-1):
			digits = append(digits, byte(r))
			last = i
		case r == '.' && it.point > 0 && point < 0 && (last < 0 || last == i-1):
			point = len(digits)
			last = i
		case r == ',' && it.mask[i] == ',' && last == i-1:
			last = i
		case (r == '-' || r == '+') && !signed:
			n.negative = r == '-'
			signed = true
		case r == ' ', (r == '$' || r == '*') && last < 0 && strings.ContainsRune(it.mask, r):
		default:
			return n, false
		}
	}
	// A number without a point must end where its picture does, or the worth of its digits is unknown.
	if len(digits) == 0 || point < 0 && (it.point > 0 || last < strings.LastIndexAny(it.mask, "9Z*")) {
		return n, false
	}
	n.digits = digits
	return n, point < 0 || len(digits)-point == it.scale
}

// writeEdited lays out a number for print. n must have as many digits as the picture. A zero keeps one
// digit, since blanks would be read as NULL.
func (f *format) writeEdited(it *item, data []byte, n number) {
	symbol := func(c byte) byte {
		switch {
		case c == '$':
			return c
		case n.negative:
			return '-'
		case c == '+':
			return c
		}
		return ' '
	}
	var floating byte // a sign or $ that is to stand just before the first digit
	pad := byte(' ')
	started := false
	for i := range data {
		c := it.mask[i]
		repeated := strings.IndexByte(it.mask, c) < i
		digit := c == '9' || c == 'Z' || c == '*' || repeated && (c == '+' || c == '-' || c == '$')
		if c == '*' {
			pad = c
		}
		if !started && (c == '.' || digit && (c == '9' || n.digits[0] != '0' || len(n.digits) <= max(it.scale, 1))) {
			// The leading zeros end here.
			started = true
			if floating != 0 {
				data[i-1] = f.page.ascii[symbol(floating)]
			}
		}
		switch {
		case digit:
			c = n.digits[0]
			n.digits = n.digits[1:]
			if !started {
				c = pad
			}
		case c == ',' && !started:
			c = pad
		case c == '+' || c == '-' || c == '$':
			if strings.LastIndexByte(it.mask, c) > i && !started {
				floating = c
				c = ' '
			} else {
				c = symbol(c)
			}
		case c == 'B' && (i == 0 || it.mask[i-1] != 'D'), c != ',' && c != '.' && !n.negative:
			c = ' '
		}
		data[i] = f.page.ascii[c]
	}
}
