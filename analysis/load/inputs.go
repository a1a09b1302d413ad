package load

import (
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
)

// recorded are the files of a process's folder that can give its profile, best first.
var recorded = []string{"profile.pb.gz", "regions.pb.gz", "trace.sdetrace"}

// An Input is a file or folder that is read as one profile.
type Input struct {
	Path  string
	apart bool // it is one of several
	lines bool
}

// Inputs lists what some paths stand for, each once. A folder of processes gives a
// file for each, and any file of an HPCToolkit database gives its folder.
// A folder of no known kind gives its files that are not hidden.
func Inputs(paths ...string) ([]Input, error) {
	var all []string
	for _, path := range paths {
		all = append(all, filesOrSelf(path)...)
	}
	return list(all, recorded)
}

// filesOrSelf leaves out inner folders, where a store of the same files may be.
func filesOrSelf(path string) (files []string) {
	if info, err := os.Stat(path); err != nil || !info.IsDir() || ofFolder(path) != nil {
		return []string{path}
	}
	if _, err := processes(path, recorded); err == nil {
		return []string{path}
	}
	entries, _ := os.ReadDir(path) // list reports it
	for _, e := range entries {
		if !e.IsDir() && e.Name()[0] != '.' {
			files = append(files, filepath.Join(path, e.Name()))
		}
	}
	if files == nil {
		return []string{path}
	}
	return files
}

func list(paths, wanted []string) ([]Input, error) {
	var inputs []Input
	seen := map[string]bool{}
	for _, path := range paths {
		found, err := expand(path, wanted)
		if err != nil {
			return nil, err
		}
		for _, path := range found {
			if path = filepath.Clean(path); !seen[path] {
				seen[path], inputs = true, append(inputs, Input{Path: path})
			}
		}
	}
	for i := range inputs {
		inputs[i].apart = len(inputs) > 1
	}
	return inputs, nil
}

func expand(path string, wanted []string) ([]string, error) {
	if path == Stdin {
		return []string{path}, nil
	}
	switch info, err := os.Stat(path); {
	case err != nil:
		return nil, err
	case info.Mode().IsRegular():
		if f := ofHead(peek(path)); f != nil && f.folder != nil && !f.isTrace() {
			return []string{filepath.Dir(path)}, nil
		}
		return []string{path}, nil
	case !info.IsDir(), ofFolder(path) != nil:
		return []string{path}, nil
	}
	return processes(path, wanted)
}

// peek returns a regular file's head as it is stored. Reading the file reports any error.
func peek(path string) []byte {
	if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() {
		return nil
	}
	file, err := os.Open(path)
	if err != nil {
		return nil
	}
	defer file.Close()
	head := make([]byte, headSize)
	n, _ := io.ReadFull(file, head)
	return head[:n]
}

// processes picks one of the wanted files from a folder and from each folder in it.
func processes(dir string, wanted []string) (found []string, err error) {
	entries, err := os.ReadDir(dir)
	if err != nil {
		return nil, err
	}
	folders := []string{dir}
	for _, e := range entries {
		if !e.Type().IsRegular() {
			folders = append(folders, filepath.Join(dir, e.Name()))
		}
	}
	for _, folder := range folders {
		i := slices.IndexFunc(wanted, func(name string) bool {
			_, err := os.Stat(filepath.Join(folder, name))
			return err == nil || os.IsPermission(err) // which reading reports, lest a process go missing
		})
		if i >= 0 {
			found = append(found, filepath.Join(folder, wanted[i]))
		}
	}
	if len(found) == 0 {
		return nil, fmt.Errorf("%s: a folder of no known kind, so name the files in it; %s", dir, readable())
	}
	return found, nil
}
