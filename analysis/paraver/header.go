package paraver

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"regexp"
	"strconv"
	"strings"
	"time"
)

const (
	maxRanks      = 1 << 20
	maxHeaderLine = 32 << 20
	maxTime       = 1 << 61 // nanoseconds, so that sums of times fit
)

const byteOrderMark = "\xef\xbb\xbf"

// Recognize reports whether a file that begins with head, once unzipped, is a Paraver trace.
func Recognize(head []byte) bool {
	return bytes.HasPrefix(bytes.TrimPrefix(head, []byte(byteOrderMark)), []byte("#Paraver"))
}

// A header is what precedes the records.
type header struct {
	origin  time.Time
	end     time.Duration
	unit    time.Duration
	nodes   []int            // of each rank, from 1
	parties map[uint32]int64 // of each communicator
	lines   int
}

// headerLine picks the date, the end, its unit, the number of applications and the first one's tasks.
var headerLine = regexp.MustCompile(`^#Paraver *\(([^)]*)\):(\d+)(?:_([a-z]+))?:\d+(?:\([^)]*\))?:(\d+):\d+\(([^)]*)\)`)

var units = map[string]time.Duration{"": time.Microsecond, "ns": time.Nanosecond, "us": time.Microsecond, "ms": time.Millisecond}

func readHeader(in *bufio.Reader) (*header, error) {
	if head, err := in.Peek(16); !Recognize(head) {
		if err != nil && !errors.Is(err, io.EOF) {
			return nil, err
		}
		return nil, errors.New("it is not a Paraver trace: it does not begin with #Paraver")
	}
	line, err := readLine(in)
	if err != nil {
		return nil, err
	}
	h, err := parseHeader(strings.TrimPrefix(line, byteOrderMark))
	for err == nil {
		if next, _ := in.Peek(1); len(next) == 0 || !bytes.ContainsAny(next, "ci#\r\n") {
			return h, nil // reading the records reports any error
		}
		h.lines++
		if line, err = readLine(in); err == nil && line != "" && line[0] == 'c' {
			err = h.addCommunicator(line)
		}
	}
	return nil, err
}

func readLine(in *bufio.Reader) (string, error) {
	var line []byte
	for len(line) <= maxHeaderLine {
		part, err := in.ReadSlice('\n')
		switch line = append(line, part...); {
		case err == nil:
			return strings.TrimSpace(string(line)), nil
		case errors.Is(err, io.EOF), errors.Is(err, io.ErrUnexpectedEOF):
			return "", errors.New("it is cut off in its header")
		case !errors.Is(err, bufio.ErrBufferFull):
			return "", err
		}
	}
	return "", fmt.Errorf("a line of its header is longer than %d MiB", maxHeaderLine>>20)
}

func parseHeader(line string) (*header, error) {
	fields := headerLine.FindStringSubmatch(line)
	if fields == nil {
		return nil, errors.New("its first line is not of the form #Paraver (date):end:nodes:applications:tasks(threads:node,...)")
	}
	date, end, unit, applications, tasks := fields[1], fields[2], fields[3], fields[4], fields[5]
	h := &header{unit: units[unit], parties: map[uint32]int64{}, lines: 1}
	ticks, err := strconv.ParseInt(end, 10, 64)
	switch {
	case h.unit == 0:
		return nil, fmt.Errorf("its times are in the unknown unit %.20q", unit)
	case err != nil || ticks > int64(maxTime/h.unit):
		return nil, errors.New("its header gives a length of more than 73 years")
	case applications != "1":
		return nil, fmt.Errorf("it holds %.20s applications, and only a trace of one can be read", applications)
	case strings.Count(tasks, ",") >= maxRanks:
		return nil, fmt.Errorf("it has more than %d ranks", maxRanks)
	}
	h.end = time.Duration(ticks) * h.unit
	h.origin, _ = time.Parse("2/1/2006 at 15:04", date) // no analysis depends on it
	for task := range strings.SplitSeq(tasks, ",") {
		_, where, _ := strings.Cut(task, ":")
		node, err := strconv.Atoi(where)
		if err != nil {
			return nil, fmt.Errorf("its header has the task %.20q, which is not of the form threads:node", task)
		}
		h.nodes = append(h.nodes, node)
	}
	return h, nil
}

func (h *header) addCommunicator(line string) error {
	var (
		application, id uint32
		size            int64
	)
	if _, err := fmt.Sscanf(line, "c:%d:%d:%d", &application, &id, &size); err != nil || size < 0 || size > int64(len(h.nodes)) {
		return fmt.Errorf("line %d is not a communicator of this run's ranks", h.lines)
	}
	h.parties[id] = size
	return nil
}
