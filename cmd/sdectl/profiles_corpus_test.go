package main

import (
	"fmt"
	"strings"
	"testing"

	"github.com/sdekit/sdekit/internal/testenv"
)

// The answers are those of go tool pprof and pycubexr.
func TestFlatOfRealProfiles(t *testing.T) {
	for file, want := range map[string][]viewRow{
		"pprof/sample/sample.cpu":                   {{Name: "runtime.mapiternext", Self: 1.28}, {Name: "main.busyLoop", Self: 0.15}, {Name: "math.Abs", Self: 0.11}},
		"pprof/large/large.cpu":                     {{Name: "time.Now", Self: 205.17}, {Name: "time.now", Self: 22.91}, {Name: "main.next", Self: 8.81, Total: 217.07}},
		"cubex/blast-p64/profile.cubex":             {{Name: "ComputeCornerForces", Self: 1120.66028}},
		"cubex/call-tree-test/call_tree_test.cubex": {{Name: "a3", Self: 30.0003789}},
		"cubex/cpi/profile.cubex":                   {{Name: "MPI_Bcast", Self: 8.66566331}},
		"cubex/kripke-p8/profile.cubex":             {{Name: "LTimes", Self: 59.9944455}},
		"folded/edge-cases/recursion.txt":           {{Name: "b", Self: 5, Total: 9}, {Name: "c", Self: 4}, {Name: "a", Self: 1, Total: 9}},
	} {
		for i, got := range viewRows(t, "flat", "--top", fmt.Sprint(len(want)), testenv.Corpus(t, file)) {
			wantNames(t, []viewRow{got}, want[i].Name)
			if wantDigits(t, file+": "+got.Name, got.Self, want[i].Self); want[i].Total != 0 {
				wantDigits(t, file+": the total of "+got.Name, got.Total, want[i].Total)
			}
		}
	}
}

// The answers are Hatchet's, in microseconds.
func TestLulesh(t *testing.T) {
	file := testenv.Corpus(t, "caliper/lulesh/lulesh-annotation-profile.json")
	rows := viewRows(t, "imbalance", file)
	for i, want := range []viewRow{
		{Name: "CalcFBHourglassForceForElems", Sum: 9578883, Mean: 1197360.375, Imbalance: 1.066299, Worst: "5; 6; 0; 3; 1"},
		{Name: "CalcKinematicsForElems", Sum: 5925872, Mean: 740734, Imbalance: 1.225372, Worst: "4; 1; 2; 7; 3"},
		{Name: "IntegrateStressForElems", Sum: 5802035, Mean: 725254.375, Imbalance: 1.362010, Worst: "7; 2; 4; 1; 3"},
		{Name: "CalcHourglassControlForElems", Sum: 4594472, Mean: 574309, Imbalance: 1.043127, Worst: "5; 0; 3; 7; 4"},
	} {
		got := rows[i]
		if got.Name != want.Name || strings.ReplaceAll(got.Worst, "rank ", "") != want.Worst {
			t.Errorf("got %+v, want %+v", got, want)
		}
		wantDigits(t, "the sum of "+got.Name, got.Sum*1e6, want.Sum)
		wantDigits(t, "the mean of "+got.Name, got.Mean*1e6, want.Mean)
		wantDigits(t, "the imbalance of "+got.Name, got.Imbalance, want.Imbalance)
	}
	contains(t, rows[0].Histogram, "1 0 1 0 1 1 0 2 0 2")
	wantNames(t, viewRows(t, "hot-path", file), "main > LagrangeLeapFrog > LagrangeNodal > CalcForceForNodes > "+
		"CalcVolumeForceForElems > CalcHourglassControlForElems > CalcFBHourglassForceForElems")

	// Hatchet loses the time of what it filters out. Here it moves to the callers.
	args, kept := []string{"tree", file}, 0.0
	for _, r := range rows {
		if r.Mean > 0.1 {
			args, kept = append(args, "--keep", r.Name), kept+r.Mean
		}
	}
	squashed := viewRows(t, args...)[1:]
	if len(squashed) != 14 {
		t.Errorf("%d contexts are left, not 14", len(squashed))
	}
	wantDigits(t, "the kept contexts' own time", kept*1e6, 5771081.875)
	wantDigits(t, "main's total", squashed[0].Total*1e6/8, 5889901.5)
}

func TestHotPathOfCPI(t *testing.T) {
	wantNames(t, viewRows(t, "hot-path", testenv.Corpus(t, "hpctoolkit/cpi")), "main thread > main > cpi.c:52")
}
