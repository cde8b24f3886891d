package copybook

import "strings"

// readEdited reads a number that was laid out for print, such as $1,234.50CR.
func (f *format) readEdited(it *item, data, digits []byte) (n number, ok bool) {
	if end := len(it.mask) - 2; end > 0 && (it.mask[end] == 'C' || it.mask[end] == 'D') {
		if n.negative = data[end] == f.page.ascii[it.mask[end]] && data[end+1] == f.page.ascii[it.mask[end+1]]; n.negative {
			data = data[:end]
		}
	}
	point, last, signed := -1, -1, n.negative
	for i, b := range data {
		switch r := f.page.runes[b]; {
		case r >= '0' && r <= '9' && (last < 0 || last == i-1):
			digits, last = append(digits, byte(r)), i
		case r == '.' && it.point > 0 && point < 0 && (last < 0 || last == i-1):
			point, last = len(digits), i
		case r == ',' && it.mask[i] == ',' && last == i-1:
			last = i
		case (r == '-' || r == '+') && !signed:
			n.negative, signed = r == '-', true
		case r == ' ', (r == '$' || r == '*') && last < 0 && strings.ContainsRune(it.mask, r):
		default:
			return n, false
		}
	}
	// Without a point, only its place tells what a digit is worth.
	if len(digits) == 0 || point < 0 && (it.point > 0 || last < strings.LastIndexAny(it.mask, "9Z*")) {
		return n, false
	}
	n.digits = digits
	return n, point < 0 || len(digits)-point == it.scale
}

// writeEdited takes as many digits as the picture has. A zero keeps one, since blanks read as NULL.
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
	var floating byte
	pad, started := byte(' '), false
	for i := range data {
		c := it.mask[i]
		repeated := strings.IndexByte(it.mask, c) < i
		digit := c == '9' || c == 'Z' || c == '*' || repeated && (c == '+' || c == '-' || c == '$')
		if c == '*' {
			pad = c
		}
		if !started && (c == '.' || digit && (c == '9' || n.digits[0] != '0' || len(n.digits) <= max(it.scale, 1))) {
			if started = true; floating != 0 {
				data[i-1] = f.page.ascii[symbol(floating)]
			}
		}
		switch {
		case digit:
			if c, n.digits = n.digits[0], n.digits[1:]; !started {
				c = pad
			}
		case c == ',' && !started:
			c = pad
		case c == '+' || c == '-' || c == '$':
			if strings.LastIndexByte(it.mask, c) > i && !started {
				floating, c = c, ' '
			} else {
				c = symbol(c)
			}
		case c == 'B' && (i == 0 || it.mask[i-1] != 'D'), c != ',' && c != '.' && !n.negative:
			c = ' '
		}
		data[i] = f.page.ascii[c]
	}
}
