package source

import "github.com/millrace-db/millrace/connectors"

// conclusion is a chunk that is put off to the end of its round, to commit with the others like it.
type conclusion struct {
	split *split
	chunk *connectors.Chunk
}

func (s *scheduler) conclude(conclusions []conclusion) {
	for i, c := range conclusions {
		s.dispatch(c.split, c.chunk)
		s.newest.linked = i < len(conclusions)-1
	}
}
