package main

import (
	"cmp"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"time"

	"github.com/millrace-db/millrace/tests/program"
)

func hardware() string {
	model := cmp.Or(procField("/proc/cpuinfo", "model name"), runtime.GOARCH)
	return fmt.Sprintf("%d cores of %s with %.0f GiB, under %s and %s", runtime.NumCPU(), model,
		float64(procSize("/proc/meminfo", "MemTotal"))/(1<<30), runtime.GOOS, runtime.Version())
}

// procField returns a value from a file of "name: value" lines, or nothing.
func procField(path, name string) string {
	text, _ := os.ReadFile(path) // a process may have just exited
	for line := range strings.Lines(string(text)) {
		if key, value, _ := strings.Cut(line, ":"); strings.TrimSpace(key) == name {
			return strings.TrimSpace(value)
		}
	}
	return ""
}

func procSize(path, name string) size {
	kibibytes, _ := strconv.ParseInt(strings.TrimSuffix(procField(path, name), " kB"), 10, 64)
	return size(kibibytes << 10)
}

// process is the id of a running program.
type process int

func (p process) file(name string) string { return fmt.Sprintf("/proc/%d/%s", p, name) }

// anonymous returns the resident memory that is not the kernel's cache of mapped files.
func (p process) anonymous() size { return procSize(p.file("status"), "RssAnon") }
func (p process) resident() size  { return procSize(p.file("status"), "VmRSS") }

// cpu returns the processor time that the process has used.
func (p process) cpu(t *trial) seconds {
	const userTimeField, ticksInSecond = 11, 100
	stat, err := os.ReadFile(p.file("stat"))
	program.Check(t, err)
	afterName := strings.Fields(string(stat[strings.LastIndexByte(string(stat), ')')+1:]))
	var user, system float64
	_, err = fmt.Sscan(strings.Join(afterName[userTimeField:], " "), &user, &system)
	program.Check(t, err)
	return seconds((user + system) / ticksInSecond)
}

// needProc leaves a trial out where processes cannot be watched.
func (t *trial) needProc() { t.need(os.Readlink("/proc/self")) }

// diskUsed returns the space that a folder's files take, which for sparse ones is less than their length.
func diskUsed(folder string) (used size) {
	const blockSize = 512
	_ = filepath.Walk(folder, func(_ string, info fs.FileInfo, err error) error {
		if err == nil { // files come and go
			used += size(info.Sys().(*syscall.Stat_t).Blocks) * blockSize
		}
		return nil
	})
	return used
}

// watchPeak reads a gauge 50 times a second, until peak is called or the trial ends.
func (t *trial) watchPeak(gauge func() size) (peak func() size) {
	var highest size
	var watching sync.WaitGroup
	stop := make(chan struct{})
	watching.Go(func() {
		for ticks := time.Tick(20 * time.Millisecond); ; {
			highest = max(highest, gauge())
			select {
			case <-ticks:
			case <-stop:
				return
			}
		}
	})
	peak = sync.OnceValue(func() size {
		close(stop)
		watching.Wait()
		return highest
	})
	t.Cleanup(func() { peak() })
	return peak
}
