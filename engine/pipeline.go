package engine

import (
	"slices"
	"strings"

	"github.com/millrace-db/millrace/catalog"
	"github.com/millrace-db/millrace/connectors"
	"github.com/millrace-db/millrace/connectors/format/schemas"
	"github.com/millrace-db/millrace/connectors/registry"
	"github.com/millrace-db/millrace/secrets"
	"github.com/millrace-db/millrace/sql/parser"
	"github.com/millrace-db/millrace/sql/pgerr"
	"github.com/millrace-db/millrace/sql/pipeline"
)

// createPipeline saves a spec, which may be unfinished.
func (x *execution) createPipeline(stmt *parser.CreatePipeline) (string, error) {
	const tag = "CREATE PIPELINE"
	return tag, x.createOrReplace(tag, head{catalog.Pipeline, stmt.Name, stmt.IfNotExists}, stmt.Replace,
		func(o, _ *catalog.Object) error {
			spec, err := pipeline.Parse(stmt.Spec.Text)
			if err == nil {
				err = refuseSecrets(spec)
			}
			if err != nil {
				return pgerr.From(withoutPosition(err)).At(stmt.Spec.Location)
			}
			o.Spec = strings.TrimPrefix(stmt.Spec.Text, "\ufeff")
			return nil
		})
}

// refuseSecrets goes by every connector's manifest, since a draft may not have chosen one yet.
func refuseSecrets(spec *pipeline.Spec) error {
	var manifest []connectors.Option
	for _, c := range append(registry.All(), &schemas.Connection) {
		manifest = slices.Concat(manifest, c.SourceOptions, c.SinkOptions, c.ConnectionOptions)
	}
	for _, n := range spec.Nodes {
		lists := []pipeline.Options{n.Props.Options}
		if f := n.Props.Format; f != nil {
			lists = append(lists, f.Options)
		}
		for _, list := range lists {
			for name, value := range list {
				text, _ := value.Constant.(string)
				_, password := secrets.HidePassword(text)
				isSecret := func(o connectors.Option) bool { return o.Secret && strings.EqualFold(o.Name, name) }
				if password != "" || value.Constant != nil && slices.ContainsFunc(manifest, isSecret) {
					return pgerr.New(pgerr.InvalidParameterValue, "%s: option %q holds a secret in clear", n, name).
						Hintf(`A pipeline is stored as it is written. Use CREATE SECRET, and write {"secret": "name"}.`)
				}
			}
		}
	}
	return nil
}
