package tracefile

import (
	"encoding/binary"
	"math"
	"math/bits"
	"unicode/utf8"
)

// Signed maps a signed number to a field that is short if the number is near zero.
func Signed(n int64) uint64 { return uint64(n<<1 ^ n>>63) }

// ToSigned undoes [Signed].
func ToSigned(field uint64) int64 { return int64(field>>1) ^ -int64(field&1) }

// Float maps a float to a field that is short if the float has few significant bits.
func Float(x float64) uint64 { return bits.ReverseBytes64(math.Float64bits(x)) }

// ToFloat undoes [Float].
func ToFloat(field uint64) float64 { return math.Float64frombits(bits.ReverseBytes64(field)) }

func appendNumbers(out []byte, numbers ...uint64) []byte {
	for _, n := range numbers {
		out = binary.AppendUvarint(out, n)
	}
	return out
}

// Clip shortens text to [MaxText] bytes, between two characters.
func Clip(text string) string {
	if len(text) <= MaxText {
		return text
	}
	end := MaxText
	for end > MaxText-utf8.UTFMax && !utf8.RuneStart(text[end]) {
		end--
	}
	return text[:end]
}

func appendTexts(out []byte, texts ...string) []byte {
	for _, text := range texts {
		text = Clip(text)
		out = append(appendNumbers(out, uint64(len(text))), text...)
	}
	return out
}

// A scanner reads fields. After a failure it gives zeros, so callers check once.
type scanner struct {
	data   []byte
	at     int
	failed bool
}

func (s *scanner) more() bool { return s.at < len(s.data) }

func (s *scanner) fail() { s.at, s.failed = len(s.data), true }

func (s *scanner) err() error {
	if s.failed {
		return ErrDamaged
	}
	return nil
}

func (s *scanner) number() uint64 {
	n, size := binary.Uvarint(s.data[s.at:])
	if size <= 0 {
		s.fail()
		return 0
	}
	s.at += size
	return n
}

func (s *scanner) upTo(limit uint64) uint64 {
	n := s.number()
	if n > limit {
		s.fail()
		return 0
	}
	return n
}

func (s *scanner) ticks() int64 { return int64(s.upTo(MaxTicks)) }

func (s *scanner) signed() int64 { return ToSigned(s.number()) }

func (s *scanner) bytes(limit uint64) []byte {
	size := int(s.upTo(limit))
	if size > len(s.data)-s.at {
		s.fail()
		return nil
	}
	s.at += size
	return s.data[s.at-size : s.at]
}

func (s *scanner) text() string { return string(s.bytes(MaxText)) }
