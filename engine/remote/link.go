package remote

import (
	"context"
	"encoding/json"

	"github.com/zeebo/xxh3"

	"github.com/millrace-db/millrace/catalog"
	"github.com/millrace-db/millrace/checkpoint"
	"github.com/millrace-db/millrace/connectors/file"
	"github.com/millrace-db/millrace/connectors/flink"
	"github.com/millrace-db/millrace/connectors/flink/script"
	"github.com/millrace-db/millrace/exec/endpoint"
	"github.com/millrace-db/millrace/exec/source"
	"github.com/millrace-db/millrace/planner/physical"
	"github.com/millrace-db/millrace/sql/pgerr"
)

// link is what a driver has made of the definitions in one catalog.
type link struct {
	resolver endpoint.Resolver
	// object is the view or sink, and node the Remote in its plan. Both are nil once it is gone.
	object *catalog.Object
	node   *physical.Node
	// deployment is what a job is to be told, and settings a digest of that. forbidden is why there may be no job.
	deployment flink.Deployment
	settings   uint64
	forbidden  error

	connection *catalog.Object
	engine     *flink.Engine
	folder     *flink.Folder
	// isBehind says that the job has gone on with a later copy of the store.
	isBehind bool
	// rosters has those that have been opened, by the number of their input.
	rosters map[int]*file.Roster
}

var errBehind = pgerr.New(pgerr.ObjectNotInPrerequisiteState, "the job has gone on with a later copy of this store").
	Hintf("Drop the view or sink here, which leaves that job alone, and create it again.")

// connect brings the link up to date.
func (d *driver) connect(ctx context.Context, now checkpoint.Moment) (err error) {
	o := now.Catalog.Object(d.owner)
	if !o.IsDeployedAs(d.identity) || d.disowned.Load() {
		o = nil
	}
	if d.link != nil && d.resolver.Catalog == now.Catalog && d.object == o {
		return nil
	}
	if o == nil && d.stored == nil {
		return errRetired // Nothing outside has heard of it.
	}
	d.disconnect()
	resolver := endpoint.Resolver{Catalog: now.Catalog, Key: d.Key}
	d.link = &link{resolver: resolver, object: o, rosters: map[int]*file.Roster{}}
	if o != nil {
		if err := d.readDefinition(); err != nil {
			return err
		}
	}
	if d.connection, err = (endpoint.Resolver{Key: d.Key}).Resolve(d.ledger.Engine); err != nil {
		return err
	}
	if d.engine, err = flink.NewEngine(d.connection.Connector.Options); err != nil {
		return err
	}
	if d.folder, err = d.engine.Open(ctx, d.identity); err != nil {
		return err
	}
	offered, err := d.folder.Offered()
	if d.isBehind = offered.Serial > d.ledger.Serial; d.isBehind && o != nil {
		return errBehind
	}
	return err
}

func (d *driver) readDefinition() error {
	root, err := physical.Decode(d.object.Plan)
	if err != nil {
		return err
	}
	d.node, d.forbidden = root.Remote(), d.resolver.Catalog.MayDeploy(d.object)
	if d.deployment, err = deploymentOf(d.resolver, d.object); err != nil {
		return err
	}
	told, _ := json.Marshal([]any{d.deployment.Parallelism, d.deployment.Script}) // plain data always marshals
	d.settings = xxh3.Hash(told)
	for len(d.ledger.Inputs) < len(d.inputs()) {
		d.ledger.Inputs = append(d.ledger.Inputs, progress{Watermark: source.NoWatermark, Latest: source.NoWatermark})
	}
	engine := d.resolver.Detach(d.resolver.Catalog.Object(d.object.Remote.Engine))
	d.ledger.Engine = &catalog.Object{Kind: engine.Kind, Name: engine.Name, Connector: engine.Connector}
	return nil
}

func (l *link) inputs() []script.Input { return l.deployment.Script.Inputs }

func (d *driver) disconnect() {
	if d.link == nil {
		return
	}
	for _, roster := range d.rosters {
		roster.Close()
	}
	if d.folder != nil {
		d.folder.Close()
	}
	d.link = nil
}
