package catalog

import (
	"cmp"
	"slices"
)

// Remote says that the query of a view or sink runs on another engine.
type Remote struct {
	// Engine is the connection to that, and Identity a random name for the deployment there.
	Engine   ID     `json:"engine"`
	Identity string `json:"identity"`
	// Reads lists the sources that the engine reads itself. They are not among the Inputs.
	Reads []ID `json:"reads,omitempty"`
	// RelaysSources says that there are to be none of those.
	RelaysSources bool `json:"relays_sources,omitempty"`
	// Parallelism is 0 for the engine's default.
	Parallelism int `json:"parallelism,omitempty"`
	// Paused is for a view. A sink is paused with its connector.
	Paused bool `json:"paused,omitempty"`
	// Detached is set in a restored copy, whose deployment is its original's.
	Detached bool `json:"detached,omitempty"`
}

// needs lists the objects that it names. It may be nil.
func (r *Remote) needs() []ID {
	if r == nil {
		return nil
	}
	return append([]ID{r.Engine}, r.Reads...)
}

// Origins returns the relations that an object reads, whichever engine does so.
func (o *Object) Origins() []ID {
	if o.Remote == nil {
		return o.Inputs
	}
	return slices.Concat(o.Inputs, o.Remote.Reads)
}

// HasPausedJob reports whether a remote view or sink has been told to stop its job.
func (o *Object) HasPausedJob() bool {
	return o.Remote.Paused || o.Connector != nil && o.Connector.Paused
}

// IsEventual reports whether a relation is remote or reads one that is, and so can lag behind its inputs.
func (c *Catalog) IsEventual(relation *Object) bool {
	return slices.ContainsFunc(c.Upstream(relation), func(o *Object) bool { return o.Remote != nil })
}

// MayDeploy fails unless the author of a remote view or sink may still use its engine and read its inputs.
func (c *Catalog) MayDeploy(o *Object) error {
	author := c.Author(o)
	return cmp.Or(author.Need(c.objects[o.Remote.Engine], Usage), author.MayFollow(o))
}

// IsPlacedLike reports whether two objects were declared with the same engine and options for it, or both with none.
func (o *Object) IsPlacedLike(other *Object) bool {
	a, b := o.Remote, other.Remote
	if a == nil || b == nil {
		return a == b
	}
	return a.Engine == b.Engine && a.Parallelism == b.Parallelism && a.RelaysSources == b.RelaysSources
}

// IsDeployedAs reports whether an object, which may be nil, has a deployment with an identity.
func (o *Object) IsDeployedAs(identity string) bool {
	return o != nil && o.Remote != nil && o.Remote.Identity == identity
}

// HasAuthor reports whether an object goes on reading or connecting with some role's rights.
func (o *Object) HasAuthor() bool { return o.Inputs != nil || o.Connector != nil || o.Remote != nil }
