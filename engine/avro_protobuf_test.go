package engine_test

import (
	"bytes"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/hamba/avro/v2/ocf"

	st "github.com/millrace-db/millrace/connectors/format/schemas/schemastest"
)

func TestFilesOfAvroAndProtobufFeedViews(t *testing.T) {
	dir, c := t.TempDir(), open(t, 2).client("")
	save := func(name string, content []byte) { st.Must(t, os.WriteFile(filepath.Join(dir, name), content, 0o600)) }
	saveAvro := func(name, fields string, row map[string]any) {
		var file bytes.Buffer
		w, err := ocf.NewEncoder(`{"type":"record","name":"R","fields":[`+fields+`]}`, &file, ocf.WithCodec(ocf.Snappy))
		st.Must(t, err)
		st.Must(t, w.Encode(row))
		st.Must(t, w.Close())
		save(name, file.Bytes())
	}
	saveAvro("1.avro", `{"name":"id","type":"int"}`, map[string]any{"id": 1})
	saveAvro("2.avro", `{"name":"city","type":"string"},{"name":"id","type":"long"}`,
		map[string]any{"id": int64(2), "city": "Oslo"})
	save("sale.proto", []byte(`syntax = "proto3"; message Sale { int32 id = 1; uint64 amount = 2; }`))
	save("sales.bin", []byte{4, 1 << 3, 1, 2 << 3, 10, 2, 1 << 3, 2})

	out, _ := c.run(t.Context(), strings.ReplaceAll(`
		CREATE SOURCE shop (id bigint, city text DEFAULT 'Bern')
			WITH (connector = 'file', path = '$DIR/*.avro') FORMAT PLAIN ENCODE AVRO;
		CREATE SOURCE sale (id bigint, amount numeric) WITH (connector = 'file', path = '$DIR/*.bin')
			FORMAT PLAIN ENCODE PROTOBUF (message = 'Sale', schema.location = '$DIR/sale.proto');
		CREATE MATERIALIZED VIEW v AS SELECT id, city, amount FROM shop JOIN sale USING (id)`, "$DIR", dir))
	rows, _ := c.run(t.Context(), `SELECT string_agg(concat_ws(':', id, city, amount), ' ' ORDER BY id) FROM v`)
	if !strings.Contains(rows, "1:Bern:10 2:Oslo:0") {
		t.Errorf("got:\n%s%s", out, rows)
	}
}
