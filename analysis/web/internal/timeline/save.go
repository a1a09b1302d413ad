package timeline

import (
	"encoding/json"
	"fmt"
	"slices"
	"strconv"
	"time"

	"github.com/sdekit/sdekit/analysis/web/internal/page"
)

const (
	savedBytes    = 12 << 20 // of tiles as JSON, which shrinks to a fifth or less in the file
	savedLevels   = 10
	savedCounters = 256
	savedParts    = 20 // of the run, between any two of whose edges there is a summary
)

func (x *index) marks() (marks []time.Duration) {
	for i := range int64(savedParts) {
		marks = append(marks, x.Start+time.Duration(int64(x.End-x.Start)/savedParts*i))
	}
	return slices.Compact(append(marks, x.End))
}

// A saver counts what it keeps, and stops at the first error.
type saver struct {
	keep  func(string, page.Args) (any, error)
	bytes int
	err   error
}

func (s *saver) Write(text []byte) (int, error) {
	s.bytes += len(text)
	return len(text), nil
}

func (s *saver) ask(question string, args page.Args) {
	if s.err != nil {
		return
	}
	var answer any
	if answer, s.err = s.keep(question, args); s.err == nil {
		s.err = json.NewEncoder(s).Encode(answer)
	}
}

// level keeps a whole level for the first pages and counters.
func (s *saver) level(x *index, level, pages, counters int) (keptPages int) {
	across := func(question, name string, value int) {
		for tile := range x.tiles(level) {
			args := page.Args{"level": strconv.Itoa(level), "tile": strconv.Itoa(tile)}
			if name != "" {
				args[name] = strconv.Itoa(value)
			}
			s.ask(question, args)
		}
	}
	across("timeline-path", "", 0)
	for counter := range counters {
		across("timeline-counter", "counter", counter)
	}
	for ; keptPages < pages && (level < x.top() || keptPages == 0 || s.bytes < savedBytes); keptPages++ {
		across("timeline-tile", "page", keptPages)
	}
	return keptPages
}

func (x *index) save(keep func(string, page.Args) (any, error)) (detail string, err error) {
	s := saver{keep: keep}
	s.ask("timeline", nil)
	s.ask("timeline-curves", nil)
	marks := x.marks()
	for i, from := range marks {
		for _, to := range marks[i+1:] {
			s.ask("timeline-summary", page.Args{"from": fmt.Sprint(int64(from)), "to": fmt.Sprint(int64(to))})
		}
	}
	level, counters := x.top(), min(len(x.tracks), savedCounters)
	s.bytes = 0
	pages := s.level(x, level, x.pages(), counters)
	// A level is at most about twice the size of the one above it.
	for last := s.bytes; level > max(0, x.top()-savedLevels) && s.bytes+2*last < savedBytes; {
		before := s.bytes
		level--
		s.level(x, level, pages, counters)
		last = s.bytes - before
	}
	step := time.Duration(1) << level
	detail = fmt.Sprintf("the timeline in steps of %v, with summaries between multiples of %d%% of the run", step.Round(roundUnit(step)), 100/savedParts)
	if pages < x.pages() {
		detail += fmt.Sprintf(", for the first %d of %d rows", pages*tileRows, len(x.rows))
	}
	if counters < len(x.tracks) {
		detail += fmt.Sprintf(", for the first %d of %d counters", counters, len(x.tracks))
	}
	return detail, s.err
}

// roundUnit leaves a duration two digits.
func roundUnit(d time.Duration) time.Duration {
	unit := time.Duration(1)
	for d >= 100*unit {
		unit *= 10
	}
	return unit
}
