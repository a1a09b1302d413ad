package main

import (
	"encoding/csv"
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/sdekit/sdekit/internal/draft"
	"github.com/sdekit/sdekit/internal/testenv"
)

// mergedApart makes two folders of ranks, merges each alone, and copies the parts into dir/store.
func mergedApart(t *testing.T) (dir string, files []string) {
	dir, random := t.TempDir(), rand.New(rand.NewPCG(1, 2))
	for node := range 2 {
		folder := filepath.Join(dir, fmt.Sprint("node", node))
		for rank := 20 * node; rank < 20*node+20; rank++ {
			file, err := draft.Create(filepath.Join(folder, fmt.Sprintf("rank%d.folded", rank)))
			if err != nil {
				t.Fatal(err)
			}
			for range 100 {
				fmt.Fprint(file, "main")
				for range random.IntN(5) {
					fmt.Fprint(file, ";größe", random.IntN(3+rank/2))
				}
				fmt.Fprintln(file, "", 1+random.IntN(1000))
			}
			if err := file.Commit(); err != nil {
				t.Fatal(err)
			}
			files = append(files, filepath.Join(folder, fmt.Sprintf("rank%d.folded", rank)))
		}
		inProcess(t, "merge", "-o", folder+".store", folder)
		if err := os.CopyFS(filepath.Join(dir, "store"), os.DirFS(folder+".store")); err != nil {
			t.Fatal(err)
		}
	}
	return dir, files
}

func TestAStoreAnswersAsItsInputsDo(t *testing.T) {
	dir, files := mergedApart(t)
	store := filepath.Join(dir, "store")
	inProcess(t, "merge", "-o", store, files[3]) // must not count again
	for _, args := range [][]string{{"flat"}, {"imbalance", "--inclusive"}, {"query", "-l", "rank(18-22:2)", "-c", "function(*1).function(*2)"}} {
		lines := func(inputs ...string) []string {
			return slices.Sorted(strings.Lines(inProcess(t, slices.Concat(args, inputs, []string{"--format=csv"})...)))
		}
		if got, want := lines(store), lines(files...); len(want) < 3 || !slices.Equal(got, want) {
			t.Errorf("%q of the store:\n%s\nof the files:\n%s", args, got, want)
		}
	}
}

func TestMergeReduces(t *testing.T) {
	dir, files := mergedApart(t)
	inProcess(t, "merge", "--max-depth=1", "-o", filepath.Join(dir, "small"), files[0])
	if got, want := inProcess(t, "flat", filepath.Join(dir, "small")), inProcess(t, "flat", "--max-depth=1", files[0]); got != want {
		t.Errorf("got\n%s\nwant\n%s", got, want)
	}
}

func TestDuckDBAgrees(t *testing.T) {
	duckdb := testenv.Tool(t, "duckdb")
	checkManualsSQL(t, "duckdb", func(sql string) *exec.Cmd { return exec.Command(duckdb, "-csv", "-c", sql) })
}

func TestSparkAgrees(t *testing.T) {
	runner := os.Getenv("SDEKIT_SPARK_SQL")
	if runner == "" {
		t.Skip("it is slow; .ci/spark runs it")
	}
	checkManualsSQL(t, "spark", func(sql string) *exec.Cmd { return exec.Command(runner, "--sql", sql) })
}

// checkManualsSQL runs the statements of docs/store.md in an engine that prints CSV.
func checkManualsSQL(t *testing.T, engine string, command func(sql string) *exec.Cmd) {
	manual, err := os.ReadFile("../../docs/store.md")
	if err != nil {
		t.Fatal(err)
	}
	block := func(name string) string {
		_, rest, _ := strings.Cut(string(manual), "```sql "+name)
		sql, _, _ := strings.Cut(rest, "```")
		return sql
	}
	dir, _ := mergedApart(t)
	store := filepath.Join(dir, "store")
	metric := csvByName(t, inProcess(t, "query", "-l", "summary", "-c", "application", "--format=csv", store))["application"]["metric"]
	for _, name := range []string{"flat", "imbalance"} {
		cmd := command(block(engine) + strings.ReplaceAll(block(name), "'time'", "'"+metric+"'"))
		cmd.Dir, cmd.Stderr = dir, t.Output()
		out, err := cmd.Output()
		if err != nil {
			t.Fatal(err)
		}
		got, want := csvByName(t, string(out)), csvByName(t, inProcess(t, name, "--format=csv", store))
		if len(got) != len(want) || len(want) < 20 {
			t.Fatalf("%s: %s gives %d rows, and sdectl %d", name, engine, len(got), len(want))
		}
		for function, row := range got {
			for column, text := range row {
				theirs, _ := strconv.ParseFloat(text, 64)
				if ours, err := strconv.ParseFloat(want[function][column], 64); column != "name" && (err != nil || !(math.Abs(theirs-ours) <= 1e-12*ours)) {
					t.Errorf("%s of %s: %s gives %q, and sdectl %q", column, function, engine, text, want[function][column])
				}
			}
		}
	}
}

func csvByName(t *testing.T, text string) map[string]map[string]string {
	records, err := csv.NewReader(strings.NewReader(text)).ReadAll()
	if err != nil || len(records) == 0 {
		t.Fatalf("%v in %q", err, text)
	}
	rows := map[string]map[string]string{}
	for _, record := range records[1:] {
		row := map[string]string{}
		for i, column := range records[0] {
			row[column] = record[i]
		}
		rows[row["name"]] = row
	}
	return rows
}
