package sdeotel

import (
	"strconv"
	"time"

	"github.com/sdekit/sdekit/exporter/internal/feed"
	"github.com/sdekit/sdekit/papi"
)

// A history has the total of each series as it was last sent.
type history map[seriesID]sentPoint

type seriesID struct {
	family feed.ID
	labels string
}

type sentPoint struct {
	papi.Point
	at time.Time
}

func idOf(f *feed.Family, p *papi.Point) seriesID {
	var labels []byte
	for _, label := range p.Labels {
		labels = strconv.AppendQuote(strconv.AppendQuote(labels, label.Name), label.Value)
	}
	return seriesID{f.ID, string(labels)}
}

// advance records the family's totals, and replaces them by their gain since before.
func (h history) advance(before history, f *feed.Family, now time.Time) {
	for i := range f.Unread { // its next delta covers the gap
		id := idOf(f, &f.Unread[i])
		if last, ok := before[id]; ok {
			h[id] = last
		}
	}
	for i := range f.Points {
		p := &f.Points[i]
		id := idOf(f, p)
		h[id] = sentPoint{*p, now}
		// One that began after the last export was forgotten and declared anew.
		if last, ok := before[id]; ok && !p.Start.After(last.at) {
			if gain, ok := p.Since(last.Point); ok {
				*p = gain
				p.Start = last.at
			}
		}
	}
}
