// Package wasm runs the functions of WebAssembly modules, from bytes to bytes, within limits of memory and time. They
// get WASI with nothing behind it: no files, sockets, arguments or environment, and a clock and random numbers that
// are the same in every instance.
//
// A module is compiled once, when it is first needed. Everything here is safe for concurrent use.
package wasm

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"

	"github.com/tetratelabs/wazero"
	"github.com/tetratelabs/wazero/api"
	"github.com/tetratelabs/wazero/imports/wasi_snapshot_preview1"

	"github.com/millrace-db/millrace/internal/fault"
	"github.com/millrace-db/millrace/internal/weakmap"
	"github.com/millrace-db/millrace/sql/pgerr"
)

// MaxModuleBytes is the size of the largest module.
const MaxModuleBytes = 32 << 20

const (
	systemModule = wasi_snapshot_preview1.ModuleName

	memoryExport     = "memory"
	bufferExport     = "millrace_buffer"
	initializeExport = "_initialize"
)

// Module is a binary and the machine code made from it, which is freed when the Module is no longer held.
type Module struct {
	Binary []byte
	// Digest identifies the binary.
	Digest string

	once     sync.Once
	runtime  wazero.Runtime
	compiled wazero.CompiledModule
	err      error
}

var modules weakmap.Map[Module]

// Load returns the module that a binary is, which all who load the same one share. It checks nothing.
func Load(binary []byte) *Module {
	sum := sha256.Sum256(binary)
	digest := hex.EncodeToString(sum[:])
	return modules.Intern(digest, &Module{Binary: binary, Digest: digest})
}

func invalidModule(format string, args ...any) *pgerr.Error {
	return pgerr.New(pgerr.InvalidFunctionDefinition, "invalid wasm module: "+format, args...)
}

func (m *Module) ready() error {
	m.once.Do(func() { m.err = fault.Call("compiling a wasm module", m.compile) })
	return m.err
}

func (m *Module) compile() error {
	binary, err := metered(m.Binary)
	if err != nil {
		return invalidModule("%v", err)
	}
	ctx := context.Background()
	m.runtime = wazero.NewRuntime(ctx)
	system, err := wasi_snapshot_preview1.NewBuilder(m.runtime).Compile(ctx)
	if err == nil {
		_, err = m.runtime.InstantiateModule(ctx, system, wazero.NewModuleConfig())
	}
	if err != nil {
		return err
	}
	if m.compiled, err = m.runtime.CompileModule(ctx, binary); err != nil {
		return invalidModule("%s", firstLine(err.Error()))
	}
	for _, imported := range m.compiled.ImportedFunctions() {
		_, name, _ := imported.Import()
		if offered := system.ExportedFunctions()[name]; offered == nil || typeOf(offered) != typeOf(imported) {
			return invalidModule("it imports %q as %s, which %s does not have", name, typeOf(imported), systemModule)
		}
	}
	return m.checkExports()
}

func (m *Module) checkExports() error {
	exports := m.compiled.ExportedFunctions()
	switch {
	case m.compiled.ExportedMemories()[memoryExport] == nil:
		return invalidModule("it exports no memory named %q", memoryExport)
	case exports["_start"] != nil && exports[initializeExport] == nil:
		return invalidModule("it is a command, and not a library").Hintf("With Go, build it with -buildmode=c-shared.")
	}
	return m.checkExport(bufferExport, "(i32) -> (i32)")
}

func (m *Module) checkExport(name, wanted string) error {
	exports := m.compiled.ExportedFunctions()
	switch f := exports[name]; {
	case f == nil:
		names := slices.DeleteFunc(slices.Sorted(maps.Keys(exports)), func(name string) bool { return name == startExport })
		return pgerr.New(pgerr.UndefinedFunction, "the wasm module exports no function %q", name).Suggest(name, names)
	case typeOf(f) != wanted:
		return invalidModule("its function %q has the type %s, and not %s", name, typeOf(f), wanted)
	}
	return nil
}

func typeOf(f api.FunctionDefinition) string {
	list := func(types []api.ValueType) string {
		names := make([]string, len(types))
		for i, t := range types {
			names[i] = api.ValueTypeName(t)
		}
		return strings.Join(names, ", ")
	}
	return fmt.Sprintf("(%s) -> (%s)", list(f.ParamTypes()), list(f.ResultTypes()))
}

// firstLine returns the start of a text as a value that can be stored.
func firstLine(text string) string {
	line, _, _ := strings.Cut(text, "\n")
	return Printable(line)
}

// Printable makes a module's words fit to be a message: valid, and no longer than a few lines.
func Printable(text string) string {
	const maxBytes = 1000
	return strings.ReplaceAll(strings.ToValidUTF8(text[:min(len(text), maxBytes)], "\uFFFD"), "\x00", "\uFFFD")
}
