package main

import (
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"io"
	"time"

	"github.com/sdekit/sdekit/papi"
	"github.com/sdekit/sdekit/papi/incident"
	"github.com/sdekit/sdekit/scheduler-demo/forkjoin"
)

// The trigger is idle time and not the onset of idleness, so that one long
// serial phase outweighs a thousand brief lulls.
const (
	idleTrigger  = "concurrent_idle_ms"
	stealTrigger = "steals"
)

// These may not exist yet: the set starts before the scheduler does, so that it
// sees each worker's first region begin.
var incidentEvents = []string{
	idleTrigger + "=sde:::forkjoin::concurrent_idle_time? * 1000",
	stealTrigger + "=sde:::forkjoin::steals?",
	"tasks=sde:::forkjoin::tasks?",
	"pending=sde:::forkjoin::pending?",
}

type incidentStudy struct {
	setup
	stealsApart int64
}

type incidentReports struct {
	Seconds        float64          `json:"seconds"`
	ConcurrentIdle *incident.Report `json:"concurrent_idle"`
	Steals         *incident.Report `json:"steals"`
}

func defineIncidents(flags *flag.FlagSet) func(io.Writer) error {
	study := incidentStudy{setup: defaultSetup()}
	// With two workers, a serial phase leaves only one idle.
	study.workers, study.forks = max(study.workers, 4), 200
	study.addFlags(flags)
	flags.Int64Var(&study.stealsApart, "steals", 100, "capture an incident at every `n`th steal")
	asJSON := flags.Bool("json", false, "print the reports as JSON")
	return func(out io.Writer) error {
		heading := out
		if *asJSON {
			heading = io.Discard
		}
		r, err := study.measure(heading)
		if err != nil {
			return err
		}
		if *asJSON {
			return json.NewEncoder(out).Encode(r)
		}
		_, err = fmt.Fprintf(out, "Result     correct, in %s\n\nWhile two or more workers were idle\n%s\nAt steals\n%s",
			formatSeconds(r.Seconds), r.ConcurrentIdle, r.Steals)
		return err
	}
}

func (study incidentStudy) measure(out io.Writer) (*incidentReports, error) {
	if !forkjoin.Instrumented {
		return nil, errors.New("incidents need the scheduler's events, which this build has compiled out")
	}
	if study.stealsApart < 1 {
		return nil, errors.New("-steals must be at least 1")
	}
	set, err := papi.NewEventSet(papi.Process, incidentEvents...)
	if err != nil {
		return nil, err
	}
	defer set.Close()
	idle, err := incident.Watch(set, idleTrigger, 1)
	if err != nil {
		return nil, err
	}
	steals, err := incident.Watch(set, stealTrigger, study.stealsApart)
	if err != nil {
		return nil, err
	}
	if err := set.Start(); err != nil {
		return nil, err
	}
	scheduler, err := study.start(out)
	if err != nil {
		return nil, err
	}
	defer scheduler.Close()

	began := time.Now()
	if err := study.run(scheduler); err != nil {
		return nil, err
	}
	elapsed := time.Since(began)
	if _, err := set.Stop(); err != nil {
		return nil, err
	}
	return &incidentReports{elapsed.Seconds(), idle.Report(), steals.Report()}, nil
}
