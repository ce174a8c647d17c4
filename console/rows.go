package console

type rowsAnswer struct {
	Rows       int       `json:"rows"`
	Duplicates int       `json:"duplicates"`
	Warnings   []problem `json:"warnings,omitempty"`
}

// postRows adds rows to a webhook table in one transaction, and answers once that is durable.
func postRows(c *call) (any, error) {
	body, err := c.readJSON()
	if err != nil {
		return nil, err
	}
	posted, err := c.session.Post(c.ctx, c.PathValue("name"), body)
	if err == nil {
		err = c.session.Sync(c.ctx)
	}
	return rowsAnswer{posted.Rows, posted.Duplicates, c.warnings}, err
}
