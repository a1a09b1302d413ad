package symbols

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/sdekit/sdekit/internal/stacks"
)

const ownProgram = "/proc/self/exe"

// Limits of a [Space]. Past them, addresses are unknown.
const (
	maxFiles     = 1024
	maxProcesses = 1 << 15
	maxMappings  = 4096 // of one process
)

// A Place is an offset in one of a space's files. Unlike an address, it means
// the same in every process and at any time. It is 0 if unknown, and else at least 1<<40.
type Place = uint64

const offsetBits = 40

// A Space follows which files processes have mapped. Those that it is not told
// of, it looks up in /proc. The zero value is ready, for one goroutine at a time.
type Space struct {
	processes map[int]*process
	files     []*File
	indexes   map[fileKey]int
}

type fileKey struct {
	path  string
	inode uint64
}

type process struct {
	mappings []stacks.Mapping // later ones hide earlier ones
	threads  int              // 0 if its start was not seen
	lookedUp time.Time
}

func (s *Space) process(pid int) *process {
	p := s.processes[pid]
	if p == nil {
		if s.processes == nil || len(s.processes) >= maxProcesses {
			s.processes = map[int]*process{}
		}
		p = new(process)
		s.processes[pid] = p
	}
	return p
}

// Map notes a new mapping.
func (s *Space) Map(pid int, m stacks.Mapping) {
	if key := (fileKey{m.Path, m.Inode}); s.indexes[key] != 0 && s.files[s.indexes[key]-1].overwritten() {
		delete(s.indexes, key)
	}
	p := s.process(pid)
	p.mappings = slices.DeleteFunc(p.mappings, func(old stacks.Mapping) bool { return m.Start <= old.Start && old.End <= m.End })
	if len(p.mappings) < maxMappings {
		p.mappings = append(p.mappings, m)
	}
}

// Exec notes that a process has replaced its program.
func (s *Space) Exec(pid int) { *s.process(pid) = process{threads: 1} }

// Fork notes a new thread, which is of a new process if pid is not its parent.
func (s *Space) Fork(parent, pid int) {
	if p := s.process(parent); parent != pid {
		*s.process(pid) = process{mappings: slices.Clone(p.mappings), threads: 1}
	} else if p.threads > 0 {
		p.threads++
	}
}

// Exit notes the end of a thread.
func (s *Space) Exit(pid int) {
	if p := s.processes[pid]; p != nil && p.threads > 0 {
		if p.threads--; p.threads == 0 {
			delete(s.processes, pid)
		}
	}
}

// Locate returns the place of an address in a process.
func (s *Space) Locate(pid int, address uint64) Place {
	p := s.process(pid)
	for {
		for _, m := range slices.Backward(p.mappings) {
			if m.Start <= address && address < m.End {
				return s.place(pid, m, address-m.Start+m.Offset)
			}
		}
		// Code without frame pointers yields many addresses that are in no mapping.
		if time.Since(p.lookedUp) < time.Second {
			return 0
		}
		p.lookUp(pid)
	}
}

// lookUp lets known mappings hide new ones, since the process may run another program by now.
func (p *process) lookUp(pid int) {
	p.lookedUp = time.Now()
	text, _ := os.ReadFile(fmt.Sprintf("/proc/%d/maps", pid)) // it may have exited
	found := slices.DeleteFunc(parseMaps(string(text)), func(m stacks.Mapping) bool { return slices.Contains(p.mappings, m) })
	p.mappings = append(found[:min(len(found), maxMappings-len(p.mappings))], p.mappings...)
}

// parseMaps returns the executable mappings in the text of /proc/PID/maps.
func parseMaps(text string) (all []stacks.Mapping) {
	for line := range strings.Lines(text) {
		var m stacks.Mapping
		var access, device string
		rest := strings.NewReader(line)
		if _, err := fmt.Fscanf(rest, "%x-%x %s %x %s %d", &m.Start, &m.End, &access, &m.Offset, &device, &m.Inode); err != nil || !strings.Contains(access, "x") {
			continue
		}
		m.Path = strings.TrimSpace(line[len(line)-rest.Len():])
		all = append(all, m)
	}
	return all
}

func (s *Space) place(pid int, m stacks.Mapping, offset uint64) Place {
	if m.Inode == 0 {
		offset -= m.Offset // anonymous memory has its address there
	}
	key := fileKey{m.Path, m.Inode}
	index, known := s.indexes[key]
	if !known && len(s.files) < maxFiles {
		if s.indexes == nil {
			s.indexes = map[fileKey]int{}
		}
		s.files = append(s.files, openFile(m.Path, wayTo(pid, m)))
		index = len(s.files)
		s.indexes[key] = index
	}
	if index == 0 || offset>>offsetBits != 0 {
		return 0
	}
	return uint64(index)<<offsetBits | offset
}

// wayTo returns a name that opens a mapped file. A program's own works even if
// it is deleted, in another mount namespace, or in a folder closed to this user.
func wayTo(pid int, m stacks.Mapping) string {
	program := fmt.Sprintf("/proc/%d/exe", pid)
	if pid == os.Getpid() {
		program = ownProgram
	}
	if target, _ := os.Readlink(program); target == m.Path {
		return program
	}
	if m.Inode == 0 || !filepath.IsAbs(m.Path) {
		return ""
	}
	inItsRoot := fmt.Sprintf("/proc/%d/root%s", pid, m.Path)
	if _, err := os.Stat(inItsRoot); err == nil {
		return inItsRoot
	}
	return m.Path
}

// Resolve returns the file of a place, or nil, and the offset there.
func (s *Space) Resolve(place Place) (*File, uint64) {
	if index := place>>offsetBits - 1; index < uint64(len(s.files)) {
		return s.files[index], place & (1<<offsetBits - 1)
	}
	return nil, 0
}

// Close closes the space's files, and empties it. The garbage collector does so too.
func (s *Space) Close() {
	for _, f := range s.files {
		if f.handle != nil {
			f.handle.Close()
		}
	}
	*s = Space{}
}
