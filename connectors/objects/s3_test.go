package objects

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/millrace-db/millrace/tests/program"
	"github.com/millrace-db/millrace/tests/s3"
)

// TestPublishThatIsCutOff hangs up at any moment of a completion. The next attempt must tell truly what came of it.
func TestPublishThatIsCutOff(t *testing.T) {
	server := s3.Start(t)
	location, err := Locate(server.Options(""), "path")
	program.Check(t, err)
	store, err := location.Open(t.Context())
	program.Check(t, err)
	defer store.Close()
	var published []string
	delay := time.Millisecond
	const drafts = 100
	for i := range drafts {
		path := fmt.Sprintf("%04d", i)
		draft, err := store.Draft(path)
		program.Check(t, err)
		_, err = draft.Write([]byte(path))
		program.Check(t, err)
		ticket, err := draft.Stage()
		program.Check(t, err)

		ctx, cancel := context.WithTimeout(t.Context(), rand.N(delay))
		hasty, err := location.Open(ctx)
		program.Check(t, err)
		if hasty.Publish(path, ticket) == nil {
			delay -= delay / 4
		} else {
			delay += delay / 16
		}
		cancel()
		hasty.Close()
		switch err := store.Publish(path, ticket); {
		case err == nil:
			published = append(published, path)
		case errors.Is(err, ErrSpoiled):
			program.Check(t, store.Abandon(path))
		default:
			t.Fatal(err)
		}
	}
	t.Logf("%d of %d were spoiled", drafts-len(published), drafts)
	if keys := server.Keys(""); !slices.Equal(keys, published) {
		t.Errorf("there are %q, but these were published: %q", keys, published)
	}
	for _, path := range published {
		if content := server.Get(path); content != path {
			t.Errorf("%s holds %q", path, content)
		}
	}
}
