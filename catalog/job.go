package catalog

// Duty is what a job does, and when. Its names are looked up at each run, in the object's Path.
type Duty struct {
	// Script is one statement or several.
	Script string `json:"script"`
	// Schedule is a cron expression in the object's Zone, or empty.
	Schedule string `json:"schedule,omitempty"`
	Paused   bool   `json:"paused,omitempty"`
}

// Jobs returns those of every database, in order of creation.
func (c *Catalog) Jobs() []*Object { return c.matching(func(o *Object) bool { return o.Kind == Job }) }
