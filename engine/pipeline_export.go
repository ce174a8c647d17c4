package engine

import (
	"encoding/json"
	"strings"

	"github.com/millrace-db/millrace/catalog"
	"github.com/millrace-db/millrace/engine/spell"
	"github.com/millrace-db/millrace/sql/functions/system"
	"github.com/millrace-db/millrace/sql/pgerr"
	"github.com/millrace-db/millrace/sql/types"
)

var _ system.Exporter = sessionInfo{}

// ExportPipeline is mr_catalog.export_pipeline. It shows no more than SHOW CREATE would.
func (s sessionInfo) ExportPipeline(name string) (types.JSON, error) {
	schema, err := s.schemaNamed(name)
	if err != nil {
		return "", err
	}
	spec, remarks, err := spell.Export(s.catalog, schema, func(o *catalog.Object) bool { return s.mayInspect(o) == nil })
	if err != nil {
		return "", err
	}
	for _, remark := range remarks {
		s.warn(pgerr.New(pgerr.Warning, "%s", remark))
	}
	var text strings.Builder
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false) // people read the comparisons in its queries
	err = encoder.Encode(spec)
	return types.JSON(strings.TrimSpace(text.String())), err
}
