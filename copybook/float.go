package copybook

import (
	"math"
	"math/big"
	"math/bits"
	"slices"
	"strconv"
)

// readFloat appends the shortest decimal that gives the same float again.
func (f *format) readFloat(text, data []byte) ([]byte, state) {
	if data[0] != 0 && f.page.blank(data) {
		return text, empty
	}
	u := bigEndian(data)
	size := 8 * len(data)
	if f.hexFloats {
		// IBM's float is a sign bit, seven bits that hold a power of 16 plus 64, and a fraction.
		fraction := u & (1<<(size-8) - 1)
		if fraction == 0 {
			return append(text, '0'), valid
		}
		x := new(big.Float).SetPrec(uint(max(bits.Len64(fraction), size-11))).SetUint64(fraction)
		x.SetMantExp(x, 4*(int(data[0]&0x7F)-64)-(size-8))
		if data[0] >= 0x80 {
			x.Neg(x)
		}
		return x.Append(text, 'f', -1), valid
	}
	if f.little {
		u = bits.ReverseBytes64(u) >> (64 - size)
	}
	x := math.Float64frombits(u)
	if size == 32 {
		x = float64(math.Float32frombits(uint32(u)))
	}
	switch {
	case math.IsNaN(x) || math.IsInf(x, 0):
		return text, invalid
	case x == 0:
		return append(text, '0'), valid
	}
	return strconv.AppendFloat(text, x, 'f', -1, size), valid
}

var notFloat = &misfit{codeFit, "is beyond the range or the precision of its float. Round it first"}

// writeFloat takes only a number that reads back the same.
func (f *format) writeFloat(data []byte, text string) *misfit {
	size := 8 * len(data)
	x, err := strconv.ParseFloat(text, 64)
	switch {
	case err != nil || len(text) > 400:
		return notFloat
	case x == 0:
		clear(data)
	case f.hexFloats:
		exact, _, err := big.ParseFloat(text, 10, 256, big.ToNearestEven)
		if err != nil {
			return notNumber
		}
		// The power of 2 is rounded up to one of 16, and the fraction to the nearest that fits.
		power := (exact.Abs(exact).MantExp(nil) + 3) >> 2
		fraction, _ := exact.Add(exact.SetMantExp(exact, size-8-4*power), big.NewFloat(0.5)).Uint64()
		if fraction>>(size-8) != 0 {
			fraction >>= 4
			power++
		}
		putBigEndian(data, fraction)
		data[0] = byte(power+64) & 0x7F
		if x < 0 {
			data[0] |= 0x80
		}
	case size == 32:
		putBigEndian(data, uint64(math.Float32bits(float32(x))))
	default:
		putBigEndian(data, math.Float64bits(x))
	}
	if f.little && !f.hexFloats {
		slices.Reverse(data)
	}
	back, s := f.readFloat(nil, data)
	whole, fraction, _, _ := splitDecimal(text)
	if w, fr, _, _ := splitDecimal(string(back)); s != valid || w != whole || fr != fraction {
		return notFloat
	}
	return nil
}
