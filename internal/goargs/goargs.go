// Package goargs tells the parts of a command line of go run, test or build apart.
package goargs

import (
	"slices"
	"strings"
)

// A Kind is what an argument is to the go command.
type Kind int

// The kinds of argument.
const (
	Flag Kind = iota
	Package
	Passed // to the program or the test binary
)

// An Arg is one word, or a flag with the word that is its value.
type Arg struct {
	Kind        Kind
	Name, Value string // of a flag; the name has no dashes
	Words       []string
}

// Known says whether a flag, spelt with its dashes, is known and takes a value.
type Known func(flag string) (known, valued bool)

var (
	valuedFlags = strings.Fields(`C o p asmflags buildmode compiler covermode coverpkg gccgoflags gcflags
		installsuffix ldflags mod modfile overlay pgo pkgdir tags toolexec exec vet
		bench benchtime blockprofile blockprofilerate count coverprofile cpu cpuprofile fuzz fuzzminimizetime
		fuzztime list memprofile memprofilerate mutexprofile mutexprofilefraction outputdir parallel run
		shuffle skip timeout trace`)
	switches = strings.Fields(`a n v x asan buildvcs cover json linkshared modcacherw msan race trimpath work
		c artifacts benchmem failfast fullpath short`)
)

// Parse splits the arguments that follow verb. more, if not nil, adds flags to the go command's.
func Parse(verb string, words []string, more Known) (args []Arg) {
	packagesOver := false
	for len(words) > 0 {
		arg, word := Arg{Kind: Package, Words: words[:1]}, words[0]
		afterPackage := len(args) > 0 && args[len(args)-1].Kind == Package
		switch {
		case verb == "run" && afterPackage && (!isFile(word) || !isFile(args[len(args)-1].Words[0])),
			verb == "test" && (word == "--" || word == "-args" || word == "--args"):
			return append(args, Arg{Kind: Passed, Words: words})
		case word == "--":
			arg.Kind = Flag
		case len(word) > 1 && word[0] == '-':
			var known bool
			arg, known = parseFlag(words, more)
			packagesOver = packagesOver || verb == "test" && (afterPackage || !known)
		case packagesOver:
			arg.Kind = Passed
		}
		args, words = append(args, arg), words[len(arg.Words):]
	}
	return args
}

func isFile(word string) bool { return strings.HasSuffix(word, ".go") }

func parseFlag(words []string, more Known) (arg Arg, known bool) {
	flag, value, joined := strings.Cut(words[0], "=")
	arg = Arg{Kind: Flag, Name: strings.TrimLeft(flag, "-"), Value: value, Words: words[:1]}
	var valued bool
	if more != nil {
		known, valued = more(flag)
	}
	if !known {
		name := strings.TrimPrefix(arg.Name, "test.")
		valued = slices.Contains(valuedFlags, name)
		known = valued || slices.Contains(switches, name)
	}
	if valued && !joined && len(words) > 1 {
		arg.Value, arg.Words = words[1], words[:2]
	}
	return arg, known
}

// Words returns the words of the arguments of some kinds, in order.
func Words(args []Arg, kinds ...Kind) (words []string) {
	for _, arg := range args {
		if slices.Contains(kinds, arg.Kind) {
			words = append(words, arg.Words...)
		}
	}
	return words
}

// Take removes a flag, and returns its last value.
func Take(args []Arg, name string) (rest []Arg, value string) {
	for _, arg := range args {
		if arg.Kind == Flag && arg.Name == name {
			value = arg.Value
		} else {
			rest = append(rest, arg)
		}
	}
	return rest, value
}
