package engine

import (
	"cmp"
	"regexp"
	"strings"

	pg "github.com/pganalyze/pg_query_go/v6"

	"github.com/millrace-db/millrace/planner/bind"
	"github.com/millrace-db/millrace/sql/parser"
	"github.com/millrace-db/millrace/sql/pgerr"
)

// plan hands a statement to its family.
func (p *planning) plan(node any) (plan, error) {
	switch stmt := node.(type) {
	case *pg.SelectStmt:
		if into := bind.SelectInto(stmt); into != nil {
			return p.planTableAs(into)
		}
		p.streams = true
		return p.planSelect(stmt)
	case *pg.CreateTableAsStmt:
		return p.planTableAs(stmt)
	case *pg.TruncateStmt:
		return command(stmt, (*execution).truncate), nil
	case *pg.InsertStmt, *pg.UpdateStmt, *pg.DeleteStmt:
		return p.planWrite(stmt)
	case *pg.CopyStmt:
		return p.planCopy(stmt)
	case *previewing:
		return command(stmt, (*execution).preview), nil
	case *posting:
		return p.planPosting(stmt)
	case *parser.Subscribe:
		p.streams = true
		return p.planSubscribe(stmt)
	case *parser.Fetch:
		return p.planFetch(stmt)
	case *pg.ClosePortalStmt:
		return command(stmt, (*execution).closeCursor), nil
	case *pg.DeclareCursorStmt:
		return p.planDeclareQuery(stmt)
	case *pg.PrepareStmt:
		return command(stmt, (*execution).prepareNamed), nil
	case *pg.ExecuteStmt:
		return p.planExecute(stmt)
	case *pg.DeallocateStmt:
		return command(stmt, (*execution).deallocate), nil
	case *pg.UnlistenStmt:
		// There is no LISTEN, so the session is already as this asks.
		return plan{run: func(*execution) (string, error) { return "UNLISTEN", nil }}, nil
	case *parser.Explain:
		if execute, ok := stmt.Node.(*pg.ExecuteStmt); ok {
			return p.planExplainExecute(stmt, execute)
		}
		return p.planExplain(stmt)
	case *pg.VariableShowStmt:
		if stmt.Name == "all" {
			return planShowAll(), nil
		}
		return p.planShowSetting(stmt)
	case *parser.ShowObjects:
		return planShowObjects(stmt), nil
	case *parser.ShowCreate:
		return planShowCreate(stmt), nil
	case *pg.TransactionStmt:
		return command(stmt, (*execution).transactionControl), nil
	case *pg.VacuumStmt:
		return command(stmt, (*execution).vacuum), nil
	case *pg.LockStmt:
		return command(stmt, (*execution).lockTables), nil
	case *pg.CreateSeqStmt:
		return command(stmt, (*execution).createSequence), nil
	case *pg.AlterSeqStmt:
		return command(stmt, (*execution).alterSequence), nil
	case *pg.VariableSetStmt:
		return command(stmt, (*execution).set), nil
	case *pg.ConstraintsSetStmt:
		return command(stmt, (*execution).setConstraints), nil
	case *pg.DiscardStmt:
		return command(stmt, (*execution).discard), nil
	case *parser.Backup:
		return command(stmt, (*execution).backup), nil
	case *parser.Flush:
		return command(stmt, (*execution).flush), nil
	case *parser.CreateTable, *parser.CreateSource, *parser.CreateView, *parser.CreateSink:
		return command(stmt, (*execution).createRelation), nil
	case *pg.ViewStmt:
		return command(stmt, (*execution).createPlainView), nil
	case *pg.CreateFunctionStmt:
		return command(stmt, (*execution).createCheckedFunction), nil
	case *pg.CreateEnumStmt:
		return command(stmt, (*execution).createEnum), nil
	case *pg.AlterEnumStmt:
		return command(stmt, (*execution).alterEnum), nil
	case *pg.CompositeTypeStmt, *pg.CreateRangeStmt:
		return plan{}, pgerr.Unsupported("this form of CREATE TYPE").At(p.statement.Offset).
			Hintf("Only CREATE TYPE ... AS ENUM is supported.")
	case *pg.IndexStmt:
		return command(stmt, (*execution).createIndex), nil
	case *parser.CreateSecret:
		return command(stmt, (*execution).createSecret), nil
	case *parser.CreateConnection:
		return command(stmt, (*execution).createConnection), nil
	case *parser.CreateJob:
		return command(stmt, (*execution).createJob), nil
	case *parser.AlterJob:
		return command(stmt, (*execution).alterJob), nil
	case *parser.CreatePipeline:
		return command(stmt, (*execution).createPipeline), nil
	case *parser.Run:
		return p.planRun(stmt)
	case *parser.Cancel:
		return command(stmt, (*execution).cancel), nil
	case *parser.Alter:
		return command(stmt, (*execution).alter), nil
	case *pg.AlterTableStmt:
		return command(stmt, (*execution).alterTable), nil
	case *parser.Rename:
		return command(stmt, (*execution).renameOwn), nil
	case *pg.RenameStmt:
		return command(stmt, (*execution).rename), nil
	case *pg.AlterObjectSchemaStmt:
		return command(stmt, (*execution).setSchema), nil
	case *parser.Comment:
		return command(stmt, (*execution).commentOnOwn), nil
	case *pg.CommentStmt:
		return command(stmt, (*execution).comment), nil
	case *pg.RefreshMatViewStmt:
		return command(stmt, (*execution).refresh), nil
	case *parser.Drop:
		return command(stmt, (*execution).dropRelations), nil
	case *pg.CreateSchemaStmt:
		return command(stmt, (*execution).createSchema), nil
	case *pg.CreatedbStmt:
		return command(stmt, (*execution).createDatabase), nil
	case *pg.DropdbStmt:
		return command(stmt, (*execution).dropDatabase), nil
	case *pg.DropStmt:
		switch stmt.RemoveType {
		case pg.ObjectType_OBJECT_SCHEMA:
			return command(stmt, (*execution).dropSchemas), nil
		case pg.ObjectType_OBJECT_FUNCTION, pg.ObjectType_OBJECT_AGGREGATE:
			return command(stmt, (*execution).dropFunctions), nil
		case pg.ObjectType_OBJECT_SEQUENCE:
			return command(stmt, (*execution).dropSequences), nil
		case pg.ObjectType_OBJECT_TYPE:
			return command(stmt, (*execution).dropTypes), nil
		case pg.ObjectType_OBJECT_INDEX:
			return command(stmt, (*execution).dropIndexes), nil
		}
	}
	if planned, ok := p.planAccess(node, ""); ok {
		return planned, nil
	}
	return plan{}, pgerr.Unsupported("%s", commandName(p.statement.Text)).At(p.statement.Offset)
}

// command returns the plan of a statement that is bound only when it runs.
func command[S any](stmt S, run func(*execution, S) (string, error)) plan {
	return plan{run: func(x *execution) (string, error) { return run(x, stmt) }}
}

var leadingKeywords = regexp.MustCompile(
	`(?i)^(?:(?:create|alter|drop)(?:\s+or\s+replace|\s+unique)?(?:\s+materialized)?\s+)?[a-z]+`,
)

// commandName names a statement that is not supported, by its first words.
func commandName(text string) string {
	return cmp.Or(strings.ToUpper(strings.Join(strings.Fields(leadingKeywords.FindString(text)), " ")), "this statement")
}
