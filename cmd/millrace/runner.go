package main

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"os"
	"strings"

	"github.com/millrace-db/millrace/cmd/millrace/project"
	"github.com/millrace-db/millrace/engine"
	"github.com/millrace-db/millrace/sql/parser"
	"github.com/millrace-db/millrace/sql/pgerr"
	"github.com/millrace-db/millrace/sql/pipeline"
)

// script is SQL with its variables filled in. One that the user did not write has no name.
type script struct {
	name, sql string
	origin    *project.Origin
}

func scriptOf(f *project.File) script { return script{f.Path, f.SQL, f.Origin} }

// runner runs scripts in one session, to which it is the client.
type runner struct {
	// in is nil once standard input has been given away.
	in     io.Reader
	out    *bufio.Writer
	err    io.Writer
	format format

	session *engine.Session
	// The running statement starts at offset in script, and is cancelled with ctx.
	ctx    context.Context
	script script
	offset int32
	// piece is where the text that it was parsed from starts, and begin where its transaction does.
	piece, begin int32
}

func newRunner(std streams) *runner {
	return &runner{in: std.in, out: bufio.NewWriterSize(std.out, 64<<10), err: std.err, format: newTable}
}

// load reads all the files, so that a wrong name is found before anything has run.
func (r *runner) load(ctx context.Context, files []string, vars variables) ([]script, error) {
	scripts := make([]script, len(files))
	for i, name := range files {
		text, err := r.readFile(ctx, name)
		if err != nil {
			return nil, err
		}
		isSpec := project.IsSpec(name)
		if name == "-" {
			name, isSpec = "<stdin>", pipeline.IsSpec(string(text))
		}
		if isSpec {
			if scripts[i], err = r.translate(name, string(text), vars); err != nil {
				return nil, err
			}
			continue
		}
		const byteOrderMark = "\ufeff"
		scripts[i] = script{name: name, sql: parser.Substitute(strings.TrimPrefix(string(text), byteOrderMark), vars)}
	}
	return scripts, nil
}

// translate returns the script of a pipeline spec, or prints all its problems.
func (r *runner) translate(name, text string, vars variables) (_ script, err error) {
	file := project.ReadSpec(name, text, vars)
	for _, fault := range file.Faults {
		fmt.Fprintln(r.err, diagnose("ERROR", fault, fault.Err))
		err = errReported
	}
	return scriptOf(file), err
}

func (r *runner) readFile(ctx context.Context, name string) ([]byte, error) {
	if name != "-" {
		return os.ReadFile(name)
	}
	in, err := r.takeInput(ctx)
	if err != nil {
		return nil, err
	}
	return io.ReadAll(in)
}

// takeInput returns standard input, once. It goes through a pipe, where ctx can end a read that is waiting.
func (r *runner) takeInput(ctx context.Context) (io.Reader, error) {
	in := r.in
	if in == nil {
		return nil, pgerr.New(pgerr.ObjectNotInPrerequisiteState, "standard input has already been read").
			Hintf("It can supply either one script or the data of one COPY.")
	}
	r.in = nil
	reader, writer := io.Pipe()
	context.AfterFunc(ctx, func() { writer.CloseWithError(ctx.Err()) })
	go func() {
		_, err := io.Copy(writer, in)
		writer.CloseWithError(err)
	}()
	return reader, nil
}

// run runs scripts up to the first error.
func (r *runner) run(ctx context.Context, e *engine.Engine, scripts []script) (err error) {
	if r.session, err = e.Connect(engine.Superuser, engine.DefaultDatabase, nil, r); err != nil {
		return err
	}
	defer r.session.Close()
	r.ctx = ctx
	for _, r.script = range scripts {
		if err := r.runScript(); err != nil {
			return r.diagnose("ERROR", r.script.blameVariable(pgerr.From(err)))
		}
	}
	return nil
}

// finish reads what is left in the sources, closes the last windows, and delivers the results.
func (r *runner) finish(ctx context.Context, e *engine.Engine) error {
	r.script, r.offset = script{sql: "FLUSH"}, 0
	if err := e.CloseWindows(ctx); err != nil {
		return r.diagnose("ERROR", pgerr.From(err))
	}
	return r.run(ctx, e, []script{r.script})
}

func (r *runner) runScript() error {
	for _, piece := range parser.Divide(r.script.sql) {
		if err := r.runPiece(piece); err != nil {
			return r.inScript(pgerr.From(err))
		}
	}
	if r.inTransaction() {
		return errOpenTransaction.At(r.begin)
	}
	return nil
}

// inScript turns a position in the running piece into one in the script.
func (r *runner) inScript(err *pgerr.Error) *pgerr.Error {
	moved := *err
	if moved.Position > 0 {
		moved.Position += int(r.piece)
	}
	return &moved
}

func (r *runner) runPiece(piece parser.Piece) error {
	r.piece, r.offset = piece.Offset, piece.Offset
	statements, err := r.session.Parse(piece.Text)
	if err != nil {
		return err
	}
	for _, statement := range statements {
		if r.offset = piece.Offset + statement.Offset; !r.inTransaction() {
			r.begin = r.offset
		}
		err := r.runStatement(statement)
		// The writer remembers a failure, so this also explains one that stopped the statement.
		if err := r.out.Flush(); err != nil {
			return pgerr.New(pgerr.IOError, "could not write the results: %v", err)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

var errOpenTransaction = pgerr.New(pgerr.ActiveTransaction, "the transaction is still open at the end of the file").
	Hintf("End it with COMMIT or ROLLBACK.")

func (r *runner) inTransaction() bool { return r.session.Status() != 'I' }

func (r *runner) runStatement(statement parser.Statement) error {
	if err := r.ctx.Err(); err != nil {
		return err
	}
	prepared, err := r.session.Prepare(statement, nil, false)
	if err != nil {
		return err
	}
	rows, err := r.format(r.out, prepared.Columns, r.session.Zone())
	if err != nil {
		return err
	}
	if _, err := r.session.Execute(r.ctx, prepared, nil, rows.print); err != nil {
		return err
	}
	if err := r.session.Sync(r.ctx); err != nil || !prepared.ReturnsRows {
		return err
	}
	return rows.finish()
}

func (r *runner) diagnose(severity string, e *pgerr.Error) *diagnostic {
	return &diagnostic{severity: severity, cause: e, script: r.script, statement: r.offset}
}

// Notice implements engine.Client.
func (r *runner) Notice(severity string, notice *pgerr.Error) {
	fmt.Fprintln(r.err, r.diagnose(severity, r.inScript(notice)))
}

// CopyIn implements engine.Client.
func (r *runner) CopyIn(bool, int) (io.Reader, error) { return r.takeInput(r.ctx) }

// CopyOut implements engine.Client.
func (r *runner) CopyOut(bool, int) (io.WriteCloser, error) { return flushCloser{r.out}, nil }

type flushCloser struct{ *bufio.Writer }

func (w flushCloser) Close() error { return w.Flush() }
