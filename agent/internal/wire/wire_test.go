package wire

import (
	"bytes"
	"encoding/gob"
	"encoding/json"
	"errors"
	"io"
	"math"
	"net"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/sdekit/sdekit/papi"
)

// A tape is a socket that gives back what was written to it.
type tape struct {
	net.Conn
	data bytes.Buffer
}

func (t *tape) Read(p []byte) (int, error)     { return t.data.Read(p) }
func (t *tape) Write(p []byte) (int, error)    { return t.data.Write(p) }
func (*tape) SetWriteDeadline(time.Time) error { return nil }

func playing(data []byte) *Conn {
	return NewConn(&tape{data: *bytes.NewBuffer(data)}, MaxRequestBytes)
}

func TestMessagesAndBytesAlternate(t *testing.T) {
	conn, file := playing(nil), bytes.Repeat([]byte("profile"), 100_000)
	_, err := conn.Write(file)
	if err := errors.Join(err, conn.Send("after"), conn.Finish(&papi.EventError{Event: "e", Err: papi.ErrScope, Remedy: "r"})); err != nil {
		t.Fatal(err)
	}
	if got, err := io.ReadAll(conn); err != nil || !bytes.Equal(got, file) {
		t.Fatalf("read %d bytes of %d: %v", len(got), len(file), err)
	}
	var text string
	if err := conn.Receive(&text); err != nil || text != "after" {
		t.Fatal(text, err)
	}
	if err := conn.Receive(&text); !errors.Is(err, papi.ErrScope) || err.Error() != "e: wrong scope; r" {
		t.Fatal(err)
	}
}

func TestBadFramesAreNoProperEnd(t *testing.T) {
	for data, want := range map[string]string{
		"":                    "ended early",
		"B\x00\x00\x00\x09ab": "ended early",
		"M\xff\xff\xff\xff":   "over the limit",
		"GET / HTTP/1.1\r\n":  "not the agent's protocol",
	} {
		if _, err := io.ReadAll(playing([]byte(data))); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v, want %s", data, err, want)
		}
	}
}

func TestAnyTextAndNumberSurvive(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		text := rapid.SampledFrom([]string{"", `"`}).Draw(t, "prefix") + string(rapid.SliceOf(rapid.Byte()).Draw(t, "text"))
		x := rapid.OneOf(rapid.Float64(), rapid.SampledFrom([]float64{math.NaN(), math.Inf(-1), math.Copysign(0, -1)})).Draw(t, "x")
		n := rapid.Int64().Draw(t, "n")
		conn := playing(nil)
		var m Metric
		err := conn.Send(EncodeMetric(papi.Event{Help: text}, []papi.Point{
			{Value: papi.FloatValue(x, papi.Instant).WithMarks(papi.Incomplete).WithCoverage(0.25)}, {Value: papi.IntValue(n, papi.Cumulative)},
		}))
		if err := errors.Join(err, conn.Receive(&m)); err != nil {
			t.Fatal(err)
		}
		got := m.Decode(papi.Process)
		v := got.Points[0].Value
		whole, _ := got.Points[1].Value.Int()
		if got.Help != text || whole != n || math.Float64bits(v.Float()) != math.Float64bits(x) || v.Marks() != papi.Incomplete|papi.Scaled || v.Coverage() != 0.25 {
			t.Fatalf("got %+v", got)
		}
	})
}

func FuzzReceive(f *testing.F) {
	var seed tape
	conn := NewConn(&seed, 0)
	_, err := conn.Write([]byte("raw"))
	point := papi.Point{Labels: []papi.Label{{Name: "a", Value: "\xff"}}, Histogram: &papi.Histogram{Positive: []papi.Bucket{{Index: 1, Count: 2}}}}
	if err := errors.Join(err, conn.Ask(Count, Counting{}), conn.Send(EncodeMetric(papi.Event{Name: "e"}, []papi.Point{point})), conn.Finish(papi.ErrScope)); err != nil {
		f.Fatal(err)
	}
	f.Add(seed.data.Bytes())
	var snapshot tape
	if err := gob.NewEncoder(NewConn(&snapshot, 0)).Encode([]Metric{EncodeMetric(papi.Event{Name: "e"}, []papi.Point{point})}); err != nil {
		f.Fatal(err)
	}
	f.Add(snapshot.data.Bytes())
	f.Fuzz(func(t *testing.T, data []byte) {
		var batch []Metric
		if gob.NewDecoder(playing(data)).Decode(&batch) == nil {
			for _, m := range batch {
				if got := m.Decode(papi.Process); len(got.Points) != len(m.Points) {
					t.Fatalf("%d points became %d", len(m.Points), len(got.Points))
				}
			}
		}
		conn := playing(data)
		for {
			var raw json.RawMessage
			if _, err := io.Copy(io.Discard, conn); err != nil || conn.Receive(&raw) != nil {
				return
			}
			var m Metric
			if json.Unmarshal(raw, &m) != nil {
				continue
			}
			decoded := m.Decode(papi.Process)
			for _, p := range decoded.Points {
				if v := p.Value; v.Err() != nil && (v.Err().Error() != EncodeValue(v).Decode().Err().Error()) {
					t.Fatalf("%v changed on the way", v)
				}
			}
		}
	})
}
