package kafka

import (
	"cmp"
	"context"
	"strconv"
	"time"

	"github.com/segmentio/kafka-go/protocol/offsetcommit"

	"github.com/millrace-db/millrace/connectors"
	"github.com/millrace-db/millrace/connectors/encodings"
	"github.com/millrace-db/millrace/connectors/format"
	"github.com/millrace-db/millrace/sql/types"
)

const (
	optionStartup   = "scan.startup.mode"
	optionStartTime = "scan.startup.timestamp.millis"
	optionLost      = "scan.lost.offsets"
	optionGroup     = "properties.group.id"
)

var sourceOptions = []connectors.Option{
	{Name: "topic", Required: true, Fixed: true, Doc: "Topic to read."},
	{Name: optionStartup, Fixed: true, OneOf: []string{"earliest", "latest", "timestamp"},
		Doc: "Where the source begins. The default is earliest, unless a time is given."},
	{Name: optionStartTime, Fixed: true, Doc: "The time to begin at, in milliseconds since 1970."},
	{Name: optionLost, OneOf: []string{"fail", "skip"}, Default: "fail",
		Doc: "What to do when records were deleted before they were read."},
	{Name: optionGroup, Doc: "The consumer group that shows the source's offsets. The default is millrace-NAME."},
}

// source is the definition of a Kafka source.
type source struct {
	options      map[string]string
	topic, group string
	fields       []connectors.Field
	decoder      format.Messages
	// startTime is in milliseconds, or earliestTime or latestTime. anchor is what it meant when the source was created.
	startTime int64
	anchor    anchor
	skipsLost bool

	// patience is how long a fault may last before it is reported.
	patience time.Duration
	// A chunk ends with the record that brings it to chunkBytes, and a fetch asks for at most fetchBytes of a partition.
	chunkBytes, fetchBytes int

	// mirror is nil until Mirror is first called.
	mirror *cluster
}

func newSource(c connectors.SourceConfig) (connectors.Source, error) {
	s := &source{
		options: c.Options, topic: c.Options["topic"], group: cmp.Or(c.Options[optionGroup], "millrace-"+c.Name),
		fields: c.Fields, skipsLost: c.Options[optionLost] == "skip",
		patience: 3 * time.Second, chunkBytes: 512 << 10, fetchBytes: 1<<20 - headroom,
	}
	err := checkOptions(c.Options)
	if err != nil {
		return nil, err
	}
	if s.startTime, err = startTime(c.Options); err != nil {
		return nil, err
	}
	if s.anchor, err = parseAnchor(c.Anchor); err != nil {
		return nil, err
	}
	if s.decoder, err = encodings.Messages(c); err != nil {
		return nil, err
	}
	return s, nil
}

func startTime(options map[string]string) (int64, error) {
	text, timed := options[optionStartTime]
	switch mode := options[optionStartup]; {
	case timed && mode != "" && mode != "timestamp":
		return 0, badOption(optionStartTime, "contradicts "+optionStartup, "Set that to 'timestamp', or leave it out.")
	case mode == "timestamp" && !timed:
		return 0, badOption(optionStartup, "lacks its time", "Give "+optionStartTime+".")
	case mode == "latest":
		return latestTime, nil
	case !timed:
		return earliestTime, nil
	}
	millis, err := strconv.ParseInt(text, 10, 64)
	if err != nil || millis < 0 {
		return 0, connectors.InvalidOption(optionStartTime, text, "Write milliseconds since 1970, such as 1700000000000.")
	}
	return millis, nil
}

func describe(c connectors.SourceConfig) ([]types.Column, error) {
	encoding, err := encodings.Find(c.Format.Encoding)
	if err != nil || encoding.Describe == nil {
		return nil, err
	}
	return encoding.Describe(c.Format, nil, c.Options["topic"])
}

// A visit, which a user may be waiting for, outlasts only the briefest faults.
const visitPatience, visitTimeout = 500 * time.Millisecond, 10 * time.Second

// visit connects for the sake of a few requests, which it may make more than once.
func (s *source) visit(requests func(context.Context, *cluster, layout) error) error {
	c, err := newCluster(s.options)
	if err != nil {
		return err
	}
	defer c.close()
	return s.visitAt(c, requests)
}

func (s *source) visitAt(c *cluster, requests func(context.Context, *cluster, layout) error) error {
	ctx, cancel := context.WithTimeout(context.Background(), visitTimeout)
	defer cancel()
	return c.retry(ctx, visitPatience, func() error {
		l, err := c.layout(ctx, s.topic)
		if err != nil {
			return err
		}
		return requests(ctx, c, l)
	})
}

// Check fetches a little, since the right to see a topic is not the right to read it.
func (s *source) Check() error {
	return s.visit(func(ctx context.Context, c *cluster, l layout) error {
		ends, err := c.offsetsAt(ctx, s.topic, l, latestTime)
		if err != nil {
			return err
		}
		probe := fetch{topic: s.topic, id: l.id, leader: l.leaders[0], maxBytes: 1}
		return probe.send(ctx, c, []*load{{from: ends[0]}})[0].err
	})
}

// Anchor turns the start time into offsets. Even for the earliest it asks the cluster, so that a mistake fails CREATE.
func (s *source) Anchor() ([]byte, error) {
	var a anchor
	err := s.visit(func(ctx context.Context, c *cluster, l layout) (err error) {
		if a = (anchor{id: l.id}); s.startTime == earliestTime {
			return nil
		}
		// The ends come first: a record that arrives between the two requests must not be passed over.
		if a.offsets, err = c.offsetsAt(ctx, s.topic, l, latestTime); err != nil || s.startTime == latestTime {
			return err
		}
		timed, err := c.offsetsAt(ctx, s.topic, l, s.startTime)
		for partition, offset := range timed {
			if offset >= 0 {
				a.offsets[partition] = offset
			}
		}
		return err
	})
	return a.bytes(), err
}

// Mirror commits offsets to the group as one who is not a member, which a broker allows while the group has none.
func (s *source) Mirror(ctx context.Context, offsets connectors.Offsets) error {
	bookmarks, err := parseBookmarks(offsets)
	if err != nil || len(bookmarks) == 0 {
		return err
	}
	if s.mirror == nil {
		s.mirror, _ = newCluster(s.options) // newSource has tried them
		context.AfterFunc(ctx, s.mirror.close)
	}
	return s.visitAt(s.mirror, func(ctx context.Context, c *cluster, l layout) error {
		topic := offsetcommit.RequestTopic{Name: s.topic}
		for partition, b := range bookmarks {
			if !b.id.differs(l.id) {
				topic.Partitions = append(topic.Partitions, offsetcommit.RequestPartition{
					PartitionIndex: partition, CommittedOffset: b.offset, CommitTimestamp: -1, CommittedLeaderEpoch: -1,
				})
			}
		}
		return c.commitOffsets(ctx, s.group, topic)
	})
}

func (c *cluster) commitOffsets(ctx context.Context, group string, topic offsetcommit.RequestTopic) error {
	response, err := c.roundTrip(ctx, &offsetcommit.Request{
		GroupID: group, GenerationID: -1, RetentionTimeMs: -1, Topics: []offsetcommit.RequestTopic{topic},
	})
	if err != nil {
		return err
	}
	for _, t := range response.(*offsetcommit.Response).Topics {
		for _, p := range t.Partitions {
			if p.ErrorCode != 0 {
				return c.refusal(p.ErrorCode)
			}
		}
	}
	return nil
}

// IsPlain reports whether the options of a source, less those that have their defaults, say only to read a topic from
// its beginning. Any other client could then do the same.
func IsPlain(options map[string]string) bool {
	for name, value := range options {
		isPlace := name == "topic" || name == optionServer || name == optionServers
		if !isPlace && (name != optionStartup || value != "earliest") {
			return false
		}
	}
	return true
}

// Servers returns the brokers that some options name.
func Servers(options map[string]string) string {
	return cmp.Or(options[optionServer], options[optionServers])
}
