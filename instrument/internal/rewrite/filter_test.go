package rewrite

import (
	"strings"
	"testing"
)

const editedFilter = "\ufeff# mine\r\n\r\n  EXCLUDE\tp::get* # small\r\ninclude p::getAll\rexclude p::(*T).M\ninclude q::f\nexclude q::*"

func TestLastRuleDecides(t *testing.T) {
	f, err := ParseFilter(strings.NewReader(editedFilter))
	if err != nil {
		t.Fatal(err)
	}
	for name, want := range map[string]bool{
		"p::get": false, "p::getAll": true, "p::put": true, "p::(*T).M": false, "p::(*BigT).M": true, "q::f": false,
	} {
		if f.Keeps(name) != want {
			t.Errorf("Keeps(%s) is not %v", name, want)
		}
	}
}

func TestBadFilters(t *testing.T) {
	for text, want := range map[string]string{
		"\np::f":                            "line 2: want",
		"exclude a::b c::d":                 "line 1: want",
		"exclude main.f":                    "PACKAGE::FUNCTION",
		"\xff\xfee\x00":                     "UTF-8",
		strings.Repeat("exclude *\n", 1001): "more than 1000",
	} {
		if _, err := ParseFilter(strings.NewReader(text)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%.20q gave %v, want %s", text, err, want)
		}
	}
}

func FuzzParseFilter(f *testing.F) {
	f.Add(editedFilter, "p::(*T).M")
	f.Fuzz(func(t *testing.T, text, name string) {
		filter, err := ParseFilter(strings.NewReader(text))
		if err != nil {
			return
		}
		resaved, err := ParseFilter(strings.NewReader("\ufeff# more\r\n" + strings.ReplaceAll(text, "\n", " \r\n")))
		if err != nil || resaved.Keeps(name) != filter.Keeps(name) {
			t.Fatalf("saving it another way changed the filter: %v", err)
		}
	})
}
