package engine

import (
	"errors"
	"io"
	"io/fs"
	"os"
	"strings"

	"github.com/dustin/go-humanize"
	pg "github.com/pganalyze/pg_query_go/v6"

	"github.com/millrace-db/millrace/catalog"
	"github.com/millrace-db/millrace/planner/bind"
	"github.com/millrace-db/millrace/sql/functions/external"
	"github.com/millrace-db/millrace/sql/functions/wasm"
	"github.com/millrace-db/millrace/sql/parser"
	"github.com/millrace-db/millrace/sql/pgerr"
)

// loadCode readies a function whose body is not SQL to be called, and fails if it could not be.
func (x *execution) loadCode(stmt *pg.CreateFunctionStmt, f *catalog.Object) (err error) {
	code := f.Routine.Code
	switch link, location := bind.TextOption(stmt, parser.LinkOption); {
	case code == nil:
		return nil
	case code.Language == external.Go:
		err = x.actor().NeedSuperuser("create a function in LANGUAGE go")
	case location >= 0:
		if code.Module, err = x.readModule(link); err != nil {
			err = pgerr.From(err).At(location)
		}
	}
	if err != nil {
		return err
	}
	if len(code.Module) > wasm.MaxModuleBytes {
		return pgerr.New(pgerr.ProgramLimitExceeded, "a wasm module can have at most %s",
			humanize.IBytes(wasm.MaxModuleBytes))
	}
	// Each statement that calls the function parses its SQL.
	f.SQL = parser.WithoutModule(f.SQL)
	f.Link()
	return code.Check(x.ctx)
}

// readModule reads no more of a file than shows that it is too large.
func (x *execution) readModule(link string) ([]byte, error) {
	if !x.actor().IsSuperuser() {
		return nil, pgerr.New(pgerr.InsufficientPrivilege, "must be superuser to read a wasm module from a file").
			Hintf("Give the module itself, with USING BASE64 '...'.")
	}
	path := strings.TrimPrefix(link, "fs://")
	if strings.Contains(path, "://") {
		return nil, pgerr.Unsupported("a link to anything but a file").Hintf("Give a path, or USING BASE64 '...'.")
	}
	unreadable := func(err error) error {
		code := pgerr.IOError
		if errors.Is(err, fs.ErrNotExist) {
			code = pgerr.UndefinedFile
		}
		return pgerr.New(code, "could not read the wasm module: %v", err)
	}
	// To open a pipe could wait for ever.
	if info, err := os.Stat(path); err == nil && !info.Mode().IsRegular() {
		return nil, pgerr.New(pgerr.WrongObjectType, "%q is not a regular file", path)
	}
	file, err := os.Open(path)
	if err != nil {
		return nil, unreadable(err)
	}
	defer file.Close()
	module, err := io.ReadAll(io.LimitReader(file, wasm.MaxModuleBytes+1))
	if err != nil {
		return nil, unreadable(err)
	}
	return module, nil
}
