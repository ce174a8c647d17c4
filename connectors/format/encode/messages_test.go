package encode

import (
	"math"
	"strings"
	"testing"

	"github.com/millrace-db/millrace/connectors"
	"github.com/millrace-db/millrace/connectors/format"
	"github.com/millrace-db/millrace/sql/batch"
	"github.com/millrace-db/millrace/sql/pgerr"
	"github.com/millrace-db/millrace/sql/types"
)

func TestMessages(t *testing.T) {
	one := batch.New(1, batch.Of[int32](1), batch.Of("=a"))
	keyed, keyless, single := config(plain, "", nil), config(debezium, "", nil), config(upsert, "", nil)
	keyed.Options, keyless.Key, single.Key = options{"primary_key": "id"}, nil, []int{}
	text, float := config(plain, "", nil), config(upsert, "", nil)
	text.Columns, float.Columns = text.Columns[1:], []types.Column{{Name: "f", Type: types.Float8.Type()}}
	zeros := &batch.Batch{Columns: []*batch.Vector{batch.Of(0, math.Copysign(0, -1))}, Weights: []int64{-1, 1}}
	for _, test := range []struct {
		config   connectors.SinkConfig
		encoding *format.Encoding
		rows     *batch.Batch
		want     string
	}{
		{config(plain, "", nil), &format.JSON, one, `∅ {"id":1,"@v":"=a"}`},
		{keyed, &format.JSON, one, `{"id":1} {"id":1,"@v":"=a"}`},
		{keyed, &format.CSV, one, `1 1,=a`},
		{single, &format.CSV, one, ` 1,=a`},
		{config(upsert, "", nil), &format.JSON, changes, `{"id":1} ∅
{"id":2} {"id":2,"@v":"c"}
{"id":3} {"id":3,"@v":"d"}`},
		{float, &format.JSON, zeros, "{\"f\":0} ∅\n{\"f\":-0} {\"f\":-0}"},
		{config(debezium, "", nil), &format.JSON, changes, "" +
			`{"id":1} {"before":{"id":1,"@v":"a"},"after":null,"op":"d","source":{"epoch":7}}
{"id":1} ∅
{"id":2} {"before":{"id":2,"@v":"b"},"after":{"id":2,"@v":"c"},"op":"u","source":{"epoch":7}}
{"id":3} {"before":null,"after":{"id":3,"@v":"d"},"op":"c","source":{"epoch":7}}`},
		{config(debezium, "", nil), &format.CSV, changes, "1 d,1,a\n1 ∅\n2 d,2,b\n2 c,2,c\n3 c,3,d"},
		{keyless, &format.CSV, changes, "∅ d,1,a\n∅ d,2,b\n∅ c,2,c\n∅ c,3,d"},
		{text, &format.Bytes, batch.New(3, batch.FromValues([]string{"", "", "x"}, []byte{0b101})), "∅ \n∅ ∅\n∅ x"},
	} {
		m, err := NewMessages(test.config, test.encoding, "t")
		if err != nil {
			t.Fatal(err)
		}
		var lines []string
		err = m.Encode(7, test.rows, func(m format.Message) error {
			lines = append(lines, show(m.Key)+" "+show(m.Value))
			return nil
		})
		if got := strings.Join(lines, "\n"); err != nil || got != test.want {
			t.Errorf("%s %s: %v\n%s", test.config.Format.Envelope, test.encoding.Name, err, got)
		}
	}
}

func show(part []byte) string {
	if part == nil {
		return "∅"
	}
	return string(part)
}

func TestMessageRefusals(t *testing.T) {
	for _, test := range []struct {
		config   connectors.SinkConfig
		encoding *format.Encoding
		want     pgerr.Code
	}{
		{config(plain, "", nil), &format.Bytes, pgerr.InvalidObjectDefinition},
		{config(debezium, "", nil), &format.Bytes, pgerr.FeatureNotSupported},
		{config(plain, "", nil), &format.Encoding{Name: "parquet"}, pgerr.FeatureNotSupported},
		{config(plain, "", options{"header": "true"}), &format.CSV, pgerr.InvalidParameterValue},
	} {
		if _, err := NewMessages(test.config, test.encoding, "t"); !pgerr.Is(err, test.want) {
			t.Errorf("%s %s: %v", test.config.Format.Envelope, test.encoding.Name, err)
		}
	}
}
