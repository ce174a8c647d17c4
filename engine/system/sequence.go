package system

import (
	"strconv"

	"github.com/millrace-db/millrace/catalog"
)

func sequenceRelation(sequence *catalog.Object) definition {
	return describe(sequence.Name, "last_value:int8! log_cnt:int8! is_called:bool!", func(s Subject) []row {
		position := s.Activity.Sequences.Position(sequence)
		return []row{{"last_value": position.Last, "is_called": position.Called}}
	})
}

// OfSequence returns a sequence as a query reads it: a system relation with one row, which says where it stands.
func OfSequence(sequence *catalog.Object) *catalog.Object {
	o := *sequence
	o.Kind, o.Columns = catalog.System, plain(sequenceRelation(sequence).columns)
	return &o
}

func sequenceRow(_ Subject, o *catalog.Object) row {
	q := o.Sequencing
	return row{
		"seqrelid": o.ID, "seqtypid": q.Kind.OID(), "seqstart": q.Start, "seqincrement": q.Increment, "seqmax": q.Max,
		"seqmin": q.Min, "seqcache": q.Cache, "seqcycle": q.Cycle,
	}
}

func sequencesRow(s Subject, o *catalog.Object) row {
	q := o.Sequencing
	r := row{
		"schemaname": s.schemaOf(o), "sequencename": o.Name, "sequenceowner": s.ownerName(o),
		"data_type": s.regtype(q.Kind), "start_value": q.Start, "min_value": q.Min, "max_value": q.Max,
		"increment_by": q.Increment, "cycle": q.Cycle, "cache_size": q.Cache,
	}
	if position := s.Activity.Sequences.Position(o); position.Called && s.Actor.Has(o, catalog.Select|catalog.Usage) {
		r["last_value"] = position.Last
	}
	return r
}

func standardSequenceRow(s Subject, o *catalog.Object) row {
	if !s.Actor.Knows(o) || s.Catalog.IsIdentitySequence(o) {
		return nil
	}
	q := o.Sequencing
	return s.named("sequence", o).with(s.standardType(q.Kind.Type())).with(row{
		"start_value": decimal(q.Start), "minimum_value": decimal(q.Min), "maximum_value": decimal(q.Max),
		"increment": decimal(q.Increment), "cycle_option": yesOrNo(q.Cycle),
	})
}

func decimal(n int64) string { return strconv.FormatInt(n, 10) }
