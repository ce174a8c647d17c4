package avro

import (
	"testing"

	"github.com/twmb/franz-go/pkg/sr"

	"github.com/millrace-db/millrace/connectors"
	"github.com/millrace-db/millrace/connectors/format"
	st "github.com/millrace-db/millrace/connectors/format/schemas/schemastest"
	"github.com/millrace-db/millrace/sql/types"
)

func TestUpsertTakesKeysAndValuesOfAnySchema(t *testing.T) {
	registry := st.NewRegistry(t)
	bareKey := registry.Add("t-key", sr.Schema{Schema: `"long"`})
	recordKey := registry.Add("t-key", sr.Schema{Schema: record("K", named("id", `"int"`))})
	bareValue := registry.Add("t-value", sr.Schema{Schema: `"string"`})
	recordValue := registry.Add("t-value", sr.Schema{Schema: record("V", named("v", `"string"`))})
	c := st.Source(registry.Options(), st.Column("id", types.Int8), st.Column("v", types.Text), st.Column("r", types.Bool))
	c.Format.Envelope, c.Format.Encoding = "upsert", "avro"
	c.Fields[0].Key, c.Fields[0].NotNull, c.Fields[2].Include = true, true, connectors.IncludeRetracts
	decoder, err := format.NewUpsert(&Encoding, c)
	st.Must(t, err)
	messages := []format.Message{
		{Key: bareKey([]byte{2}), Value: recordValue([]byte("\x02a"))},
		{Key: recordKey([]byte{4}), Value: bareValue([]byte("\x02b"))},
		{Key: bareKey([]byte{2})},
	}
	st.Must(t, decoder.Prepare(messages))
	st.Expect(t, st.Lines(decoder.Decode(messages, st.All(c))), "1|a|f", "2|b|f", "1|NULL|t")
}
