package engine_test

import (
	"fmt"
	"testing"

	"github.com/millrace-db/millrace/connectors/kafka/kafkatest"
)

func TestInferringFromATopicReadsItsEarliestRecords(t *testing.T) {
	k, c := kafkatest.Start(t, kafkatest.Config{}), open(t, 1).client("")
	k.Topic("t", 2)
	query := fmt.Sprintf(`SELECT p->'columns', json_array_length(p->'sample')
		FROM (SELECT mr_catalog.infer_columns($$ CREATE SOURCE s %s $$) AS p) proposal`,
		fromTopic(k.Servers(), ", scan.startup.mode = 'latest'"))
	c.expectTranscript(query, "ERROR 55000")
	var values []string
	for i := range 200 {
		values = append(values, fmt.Sprintf(`{"id": %d}`, i))
	}
	k.Send("t", 1, append(values, `{"id": "too late to count"}`)...)
	c.expectTranscript(query, `[{"name":"id","type":"bigint"}]|20`+"\n")
}
