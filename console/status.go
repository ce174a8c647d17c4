package console

import "github.com/millrace-db/millrace/sql/types"

const statusQuery = `
SELECT current_database() AS database, current_user AS user, s.*,
  (SELECT coalesce(json_object_agg(state, n), '{}')
   FROM (SELECT state, count(*) AS n FROM mr_catalog.flow GROUP BY state) f) AS relations
FROM mr_catalog.status s`

func getStatus(c *call) (any, error) {
	rows, err := c.ask(statusQuery)
	if err != nil {
		return nil, err
	}
	rows[0]["version"] = types.AppendJSONString(nil, c.service.Version)
	return rows[0], nil
}
