package wire

import (
	"time"

	"github.com/jackc/pgx/v5/pgproto3"
	"github.com/jackc/pgx/v5/pgtype"

	"github.com/millrace-db/millrace/sql/batch"
	"github.com/millrace-db/millrace/sql/codec"
	"github.com/millrace-db/millrace/sql/pgerr"
	"github.com/millrace-db/millrace/sql/types"
)

// parameterKinds returns the kinds that a client declared. Unknown leaves one to be inferred.
func (c *conn) parameterKinds(oids []uint32) ([]types.Kind, error) {
	kinds := make([]types.Kind, len(oids))
	for i, oid := range oids {
		var known bool
		if kinds[i], known = types.KindWithOID(oid); !known {
			kinds[i], known = c.session.DefinedKind(oid)
		}
		if !known {
			return nil, pgerr.Unsupported("the type of parameter $%d (OID %d)", i+1, oid)
		}
	}
	return kinds, nil
}

// parameterOIDs describes parameters. It repeats what was declared, because JDBC refuses to hear otherwise.
func parameterOIDs(kinds []types.Kind, declared []uint32) []uint32 {
	oids := make([]uint32, len(kinds))
	for i, kind := range kinds {
		if oids[i] = kind.OID(); i < len(declared) && declared[i] != 0 && declared[i] != pgtype.UnknownOID {
			oids[i] = declared[i]
		}
	}
	return oids
}

// arguments decodes the values in a Bind message, each into a vector of one row.
func arguments(m *pgproto3.Bind, kinds []types.Kind, zone *time.Location) ([]*batch.Vector, error) {
	f := formats(m.ParameterFormatCodes)
	if !f.fit(len(m.Parameters)) {
		return nil, violation("bind message has %d parameter formats but %d parameters", len(f), len(m.Parameters))
	}
	if len(m.Parameters) != len(kinds) {
		return nil, violation("bind message supplies %d parameters, but prepared statement %q requires %d",
			len(m.Parameters), m.PreparedStatement, len(kinds))
	}
	if err := f.check(); err != nil {
		return nil, err
	}
	args := make([]*batch.Vector, len(kinds))
	for i, kind := range kinds {
		var err error
		if args[i], err = argument(m.Parameters[i], kind, f.of(i), zone); err == nil {
			continue
		}
		if m.DestinationPortal == "" {
			return nil, pgerr.From(err).Wheref("unnamed portal parameter $%d", i+1)
		}
		return nil, pgerr.From(err).Wheref("portal %q parameter $%d", m.DestinationPortal, i+1)
	}
	return args, nil
}

func argument(value []byte, kind types.Kind, format int16, zone *time.Location) (*batch.Vector, error) {
	if value == nil {
		return batch.Nulls(kind, 1), nil
	}
	var parse codec.Parser
	if format == pgproto3.BinaryFormat {
		parse = codec.BinaryParser(kind.Type())
	} else {
		parse = codec.TextParser(kind.Type(), zone)
	}
	column := batch.NewBuilder(kind, 1)
	if err := parse(column, string(value)); err != nil {
		return nil, err
	}
	return column.Finish(), nil
}
