// Package screen takes over a terminal, to draw whole pages and read keys.
package screen

import (
	"bufio"
	"errors"
	"io"
	"os"
	"strings"

	"golang.org/x/term"
)

// A Key is a character, or one of the constants.
type Key rune

// Keys that are not text.
const (
	Interrupt Key = 0x03
	Enter     Key = '\r'
	Escape    Key = 0x1b
	Backspace Key = 0x7f

	Up Key = -iota
	Down
	PageUp
	PageDown
	Home
	End
	unknown
)

var sequences = map[string]Key{
	"A": Up, "B": Down, "5~": PageUp, "6~": PageDown, "H": Home, "1~": Home, "F": End, "4~": End,
}

const (
	// The alternate screen, with no cursor and no wrapping of long lines.
	takeOver = "\x1b[?1049h\x1b[?25l\x1b[?7l"
	giveBack = "\x1b[?7h\x1b[?25h\x1b[?1049l"
)

// A Screen is the terminal of standard input and output.
type Screen struct {
	Keys    <-chan Key // closed when the terminal goes
	Resized <-chan os.Signal
	saved   *term.State
}

// Available reports whether [Open] can work.
func Available() bool {
	return term.IsTerminal(int(os.Stdin.Fd())) && term.IsTerminal(int(os.Stdout.Fd())) && os.Getenv("TERM") != "dumb"
}

// Open takes the terminal. Standard input stays taken after Close.
func Open() (*Screen, error) {
	saved, err := term.MakeRaw(int(os.Stdin.Fd()))
	if err != nil {
		return nil, err
	}
	keys := make(chan Key)
	go func() {
		defer close(keys)
		for in := bufio.NewReader(os.Stdin); ; {
			key, err := readKey(in)
			if err != nil {
				return
			}
			keys <- key
		}
	}()
	_, _ = io.WriteString(os.Stdout, takeOver) // Draw reports a terminal that has gone
	resized := make(chan os.Signal, 1)
	notifyResize(resized)
	return &Screen{keys, resized, saved}, nil
}

// readKey tells Escape from the start of a sequence by whether more came with it.
func readKey(in *bufio.Reader) (Key, error) {
	r, _, err := in.ReadRune()
	if r == '\b' {
		return Backspace, err
	}
	if ahead, _ := in.Peek(min(in.Buffered(), 1)); Key(r) != Escape || string(ahead) != "[" && string(ahead) != "O" {
		return Key(r), err
	}
	_, _ = in.Discard(1) // it is buffered
	var sequence []byte
	for in.Buffered() > 0 {
		b, _ := in.ReadByte()
		if sequence = append(sequence, b); b >= '@' {
			break
		}
	}
	if key, ok := sequences[string(sequence)]; ok {
		return key, nil
	}
	return unknown, nil
}

// Size returns the columns and lines that there are now.
func (*Screen) Size() (width, height int) {
	width, height, err := term.GetSize(int(os.Stdout.Fd()))
	if err != nil || width == 0 {
		return 80, 24
	}
	return width, height
}

// Draw replaces the page.
func (*Screen) Draw(lines []string) error {
	_, err := io.WriteString(os.Stdout, "\x1b[H\x1b[K"+strings.Join(lines, "\r\n\x1b[K"))
	return err
}

// Highlight reverses the colours of a line's text.
func Highlight(text string) string { return "\x1b[7m" + text + "\x1b[m" }

// Close gives the terminal back as it was.
func (s *Screen) Close() error {
	_, err := io.WriteString(os.Stdout, giveBack)
	return errors.Join(err, term.Restore(int(os.Stdin.Fd()), s.saved))
}
