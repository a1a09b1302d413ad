package papi

import (
	"errors"
	"reflect"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

func TestParseName(t *testing.T) {
	for text, want := range map[string]Name{
		" SDE:::cache::hits\r\n":                  {Component: "sde", Library: "cache", Event: "hits"},
		"sde:::net/http::größe:p99.9?":            {Component: "sde", Library: "net/http", Event: "größe", Statistic: "P99.9", Optional: true},
		`sde:::db::"a::b"{ z = 1, table="a,b", }`: {Component: "sde", Library: "db", Event: "a::b", Labels: []Label{{"table", "a,b"}, {"z", "1"}}},
		"sde:::a::b:MED{x=}":                      {Component: "sde", Library: "a", Event: "b", Labels: []Label{{"x", ""}}, Statistic: "MED"},
		"perf::cpu/event=0x3c,umask=1/u?":         {Component: "perf", Event: "cpu/event=0x3c,umask=1/u", Optional: true},
		"perf::sched:sched_switch":                {Component: "perf", Event: "sched:sched_switch"},
		"papi_tot_ins":                            {Component: "perf", Event: "PAPI_TOT_INS"},
		"go:::/sched/latencies:seconds:P99":       {Component: "go", Event: "/sched/latencies:seconds", Statistic: "P99"},
		"ebpf:::syscalls{name=read}":              {Component: "ebpf", Event: "syscalls", Labels: []Label{{"name", "read"}}},
	} {
		if got, err := ParseName(text); err != nil || !reflect.DeepEqual(got, want) {
			t.Errorf("%q: got %+v, %v; want %+v", text, got, err, want)
		}
	}
}

func TestBadNamesSayWhy(t *testing.T) {
	for text, reason := range map[string]string{
		"":                       "component",
		"sde:::cache":            "LIBRARY::EVENT",
		"sde:::db::slow gets":    "double quotes",
		`sde:::db::"open`:        "quoted string",
		"sde:::a::b{x=1":         "ends too soon",
		"sde:::a::b{x}":          "no =",
		"sde:::a::b{x=1,x=2}":    "twice",
		"sde:::a::b:P101":        ":P0 to :P100",
		"sde:::a::b:AVG":         ":CNT",
		"perf::":                 "no event",
		strings.Repeat("a", 2e6): "longer than",
	} {
		if _, err := ParseName(text); !errors.Is(err, ErrBadName) || !strings.Contains(err.Error(), reason) {
			t.Errorf("%.30q: got %v, want it to say %q", text, err, reason)
		}
	}
}

func TestSplitList(t *testing.T) {
	want := []string{
		`sde:::a/b::"x,\"y"{k=1,l="},"}`, "perf::cpu/event=1,umask=2/k", "go:::/gc/heap/allocs:bytes",
		"r=perf::cpu/event=1,umask=2/ / perf::cycles", "sde:::perf::a/b", "PAPI_TOT_INS",
	}
	for _, separator := range []string{",", " , ", "\r\n", ",,\n\n"} {
		if got := SplitList(strings.Join(want, separator) + separator); !slices.Equal(got, want) {
			t.Errorf("with %q: got %q", separator, got)
		}
	}
}

func TestAnyNameCanBeWritten(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		text := rapid.OneOf(rapid.StringOf(rapid.RuneFrom([]rune(`ab:/"\{},= ?*`))), rapid.String(),
			rapid.Map(rapid.SliceOf(rapid.Byte()), func(b []byte) string { return string(b) }))
		name := Name{
			Component: "sde", Library: text.Draw(t, "library"), Event: text.Draw(t, "event"),
			Labels: []Label{{text.Draw(t, "label"), text.Draw(t, "value")}}, Optional: rapid.Bool().Draw(t, "optional"),
		}
		_, terms, err := parseColumns(Process, []string{name.String() + ",x=2 * " + name.String()})
		if err != nil || !reflect.DeepEqual(terms, []Name{name, name}) {
			t.Fatalf("%s parses as %v, %v", name, terms, err)
		}
	})
}

func FuzzEventLists(f *testing.F) {
	f.Add(`sde:::db::"slow queries"{table="a,b"}:P99?, perf::cpu/event=0x3c,umask=0/u`)
	f.Add("ipc = (PAPI_TOT_INS + 1e3) / go:::/gc/gogc:percent\nebpf:::off-cpu")
	f.Fuzz(func(t *testing.T, list string) {
		for _, text := range SplitList(list) {
			var p formulaParser
			_, f, err := p.parse(text)
			if err != nil {
				continue
			}
			for _, name := range p.terms {
				if again, err := ParseName(name.String()); err != nil || !reflect.DeepEqual(again, name) {
					t.Fatalf("%#v is written %q, which parses as %#v, %v", name, name, again, err)
				}
			}
			evaluate(f, slices.Repeat([]Value{IntValue(1, Cumulative)}, len(p.terms)))
		}
	})
}

func TestOperandsShareThePerfEventsNamedBefore(t *testing.T) {
	columns, terms, err := parseColumns(Process, []string{"PAPI_TOT_INS, PAPI_TOT_CYC, ipc=PAPI_TOT_INS / PAPI_TOT_CYC, PAPI_TOT_INS"})
	if err != nil || len(terms) != 3 {
		t.Fatalf("got %v, %v", terms, err)
	}
	if ipc := columns[2].evaluate([]Value{IntValue(6, Cumulative), IntValue(4, Cumulative), {}}); ipc.Float() != 1.5 {
		t.Errorf("ipc = %v", ipc)
	}
}
