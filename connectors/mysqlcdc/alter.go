package mysqlcdc

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/pingcap/tidb/pkg/parser/ast"
	tidb "github.com/pingcap/tidb/pkg/parser/mysql"
)

// alteration is an ALTER TABLE under way.
type alteration struct {
	*table
	mode tidb.SQLMode
	// after is the definition so far.
	after definition
	// converts says that all text is being given the table's character set.
	converts bool
	// reason is the first for which the table must stop.
	reason string
}

// altered returns a table's next definition, or why it must stop. As in the server, clauses do not run one by one:
// those that drop or change a column name it as it was, and then new and moved ones are placed by the new names.
func altered(t *table, specs []*ast.AlterTableSpec, mode tidb.SQLMode) (_ definition, reason string) {
	before := t.shape.definition
	a := &alteration{table: t, mode: mode, after: definition{Key: before.Key, Charset: before.Charset}}
	changes := map[int]*ast.AlterTableSpec{}
	var placed []*ast.AlterTableSpec
	for _, spec := range specs {
		name, changesColumn := changedColumn(spec)
		switch i := indexOf(before.Columns, name); {
		case spec.Tp == ast.AlterTableAddColumns:
			placed = append(placed, spec)
		case !changesColumn:
			a.alterTable(spec)
		case i >= 0 && changes[i] == nil:
			if changes[i] = spec; spec.Position != nil && spec.Position.Tp != ast.ColumnPositionNone {
				placed = append(placed, spec)
			}
		case i >= 0 || !spec.IfExists:
			a.stop(notUnderstood)
		}
	}
	for i, c := range before.Columns {
		a.carryOver(c, changes[i])
	}
	for _, spec := range placed {
		a.place(spec)
	}
	for _, spec := range specs {
		a.addKey(spec)
	}
	return a.after, a.reason
}

func (a *alteration) stop(reason string) { a.reason = cmp.Or(a.reason, reason) }

func changedColumn(spec *ast.AlterTableSpec) (name string, changesColumn bool) {
	switch spec.Tp {
	case ast.AlterTableDropColumn, ast.AlterTableChangeColumn, ast.AlterTableRenameColumn:
		return spec.OldColumnName.Name.O, true
	case ast.AlterTableModifyColumn:
		return spec.NewColumns[0].Name.Name.O, true
	}
	return "", false
}

// alterTable takes a clause that is about no one column.
func (a *alteration) alterTable(spec *ast.AlterTableSpec) {
	switch spec.Tp {
	case ast.AlterTableOption:
		for _, option := range spec.Options {
			a.setOption(option)
		}
	case ast.AlterTableDropPrimaryKey:
		a.after.Key = nil
	case ast.AlterTableDropIndex, ast.AlterTableDropCheck:
		if strings.EqualFold(spec.Name, "PRIMARY") ||
			spec.Constraint != nil && strings.EqualFold(spec.Constraint.Name, "PRIMARY") {
			a.after.Key = nil
		}
	case ast.AlterTableRenameTable:
		a.stop("the upstream table was renamed")
	case ast.AlterTableDropPartition, ast.AlterTableTruncatePartition, ast.AlterTableExchangePartition,
		ast.AlterTableImportTablespace, ast.AlterTableDiscardTablespace, ast.AlterTableImportPartitionTablespace,
		ast.AlterTableDiscardPartitionTablespace:
		a.stop(unloggedRows)
	case ast.AlterTableAddConstraint, ast.AlterTableDropForeignKey, ast.AlterTableRenameIndex, ast.AlterTableForce,
		ast.AlterTableEnableKeys, ast.AlterTableDisableKeys, ast.AlterTableOrderByColumns, ast.AlterTableLock,
		ast.AlterTableAlgorithm, ast.AlterTableWithValidation, ast.AlterTableWithoutValidation,
		ast.AlterTablePartition, ast.AlterTableAddPartitions, ast.AlterTableCoalescePartitions,
		ast.AlterTableReorganizePartition, ast.AlterTableRemovePartitioning, ast.AlterTableRebuildPartition,
		ast.AlterTableCheckPartitions, ast.AlterTableOptimizePartition, ast.AlterTableRepairPartition:
	default:
		a.stop(notUnderstood)
	}
}

func (a *alteration) setOption(option *ast.TableOption) {
	switch option.Tp {
	case ast.TableOptionEngine:
		if !strings.EqualFold(option.StrValue, "InnoDB") {
			a.stop("the upstream table has left InnoDB")
		}
	case ast.TableOptionCharset:
		a.converts = a.converts || option.UintValue == ast.TableOptionCharsetWithConvertTo
		fallthrough
	case ast.TableOptionCollate:
		// DEFAULT means the database's, which is not known, and so equals none.
		a.after.Charset = cmp.Or(charsetOf(option.StrValue), "default")
	}
}

// carryOver keeps a column in its place, unless the clause that changes it, which may be nil, drops it.
func (a *alteration) carryOver(was column, spec *ast.AlterTableSpec) {
	now, isDropped, isRefilled := was, false, false
	switch {
	case spec == nil:
	case spec.Tp == ast.AlterTableDropColumn:
		isDropped = true
	case spec.Tp == ast.AlterTableRenameColumn:
		now.Name = spec.NewColumnName.Name.O
	default:
		now = a.columnOf(spec.NewColumns[0])
		now.Nullable = now.Nullable && !hasName(a.shape.Key, was.Name)
		// A strict session refuses to replace NULLs, but for a timestamp's.
		fillsNulls := was.Nullable && !now.Nullable && (!a.mode.HasStrictMode() || now.Type == "timestamp")
		isRefilled = fillsNulls || now.Counts && !was.Counts || hasOption(spec.NewColumns[0], ast.ColumnOptionGenerated)
	}
	if a.converts && now.Charset != "" {
		now.Charset = a.after.Charset
	}
	if !isDropped {
		a.after.Columns = append(a.after.Columns, now)
	}
	switch {
	case !hasName(a.Columns, was.Name):
	case isDropped:
		a.stop(fmt.Sprintf("the upstream column %q was dropped", was.Name))
	case !strings.EqualFold(now.Name, was.Name):
		a.stop(fmt.Sprintf("the upstream column %q was renamed", was.Name))
	case now.Type == "":
		a.stop(notUnderstood)
	case !now.keeps(was.dataType):
		a.stop(fmt.Sprintf("the upstream column %q has changed its type", was.Name))
	case isRefilled:
		a.stop(unloggedRows)
	}
}

func hasOption(def *ast.ColumnDef, wanted ast.ColumnOptionType) bool {
	return slices.ContainsFunc(def.Options, func(option *ast.ColumnOption) bool { return option.Tp == wanted })
}

func (a *alteration) columnOf(def *ast.ColumnDef) column {
	c := column{
		Name: def.Name.Name.O, dataType: typeOf(def, a.after.Charset),
		Nullable: !hasOption(def, ast.ColumnOptionNotNull), Counts: hasOption(def, ast.ColumnOptionAutoIncrement),
	}
	if slices.Equal(c.Labels, []string{opaque}) {
		c.dataType = dataType{}
	} else if c.Type == "json" && a.inMariaDB {
		c.dataType = dataType{Type: "longtext", Charset: "utf8mb4"}
	}
	return c
}

// place adds or moves the columns of a clause.
func (a *alteration) place(spec *ast.AlterTableSpec) {
	for _, def := range spec.NewColumns {
		c, columns := a.columnOf(def), a.after.Columns
		switch i := indexOf(columns, c.Name); {
		case spec.Tp != ast.AlterTableAddColumns:
			c = columns[i]
			columns = slices.Delete(columns, i, i+1)
		case spec.IfNotExists && (i >= 0 || indexOf(a.shape.Columns, c.Name) >= 0):
			continue
		case i >= 0:
			a.stop(notUnderstood)
		}
		to := len(columns)
		if p := spec.Position; p != nil && p.Tp == ast.ColumnPositionFirst {
			to = 0
		} else if p != nil && p.Tp == ast.ColumnPositionAfter {
			if to = indexOf(columns, p.RelativeColumn.Name.O) + 1; to == 0 {
				a.stop(notUnderstood)
			}
		}
		a.after.Columns = slices.Insert(columns, to, c)
	}
}

// addKey takes the primary key that a clause declares. If there is one already, the clause had IF NOT EXISTS.
func (a *alteration) addKey(spec *ast.AlterTableSpec) {
	var key []string
	for _, def := range spec.NewColumns {
		if hasOption(def, ast.ColumnOptionPrimaryKey) {
			key = append(key, def.Name.Name.O)
		}
	}
	for _, constraint := range append(slices.Clip(spec.NewConstraints), spec.Constraint) {
		if constraint != nil && constraint.Tp == ast.ConstraintPrimaryKey {
			for _, part := range constraint.Keys {
				key = append(key, part.Column.Name.O)
			}
		}
	}
	if a.after.Key == nil {
		a.after.Key = key
	}
}
