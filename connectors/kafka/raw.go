package kafka

import (
	"context"
	"encoding/binary"
	"fmt"
	"io"

	kafkago "github.com/segmentio/kafka-go"
	"github.com/segmentio/kafka-go/protocol"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/millrace-db/millrace/sql/pgerr"
)

// anyBroker addresses a request that every broker can answer.
const anyBroker = -1

// maxResponse bounds what a broker can make us allocate.
const maxResponse = 1 << 30

// rawRequest is a request that the transport carries but neither routes nor decodes. Its own messages will not do for
// reading: it copies each record, drops a batch's last offset, answers for metadata from a cache and knows no topic id.
type rawRequest struct {
	body   kmsg.Request
	broker int32
	// The body keeps its own version, unless negotiated asks for the latest that the broker and the transport share, or
	// newest, which can be beyond the transport's, for the broker's latest within a range.
	negotiated     bool
	oldest, newest int16
	// allocate, unless it is nil, provides the memory of the response, which its byte slices refer to.
	allocate func(size int) []byte
}

// rawResponse is the answer to a rawRequest.
type rawResponse struct{ body kmsg.Response }

func (r rawResponse) ApiKey() protocol.ApiKey { return protocol.ApiKey(r.body.Key()) }
func (r *rawRequest) ApiKey() protocol.ApiKey { return protocol.ApiKey(r.body.Key()) }

func (r *rawRequest) Broker(protocol.Cluster) (protocol.Broker, error) {
	return protocol.Broker{ID: r.broker}, nil
}

func (r *rawRequest) Prepare(version int16) {
	if r.negotiated {
		r.body.SetVersion(version)
	}
}

func (r *rawRequest) Required(map[protocol.ApiKey]int16) bool { return true }

// exchange is a rawRequest on its way.
type exchange struct {
	*rawRequest
	formatter *kmsg.RequestFormatter
}

// RawExchange has the connection to itself, so any correlation id will do.
func (e exchange) RawExchange(conn io.ReadWriter) (protocol.Message, error) {
	if _, err := conn.Write(e.formatter.AppendRequest(nil, e.body, 0)); err != nil {
		return nil, err
	}
	var header [8]byte
	if _, err := io.ReadFull(conn, header[:]); err != nil {
		return nil, err
	}
	size := int(int32(binary.BigEndian.Uint32(header[:]))) - 4
	if size < 1 || size > maxResponse {
		return nil, fmt.Errorf("a response claims to have %d bytes", size)
	}
	var data []byte
	if e.allocate != nil {
		data = e.allocate(size)
	} else {
		data = make([]byte, size)
	}
	if _, err := io.ReadFull(conn, data); err != nil {
		return nil, err
	}
	response := e.body.ResponseKind()
	if response.IsFlexible() {
		if data[0] != 0 { // the protocol defines no tagged field for this header
			return nil, kafkago.UnsupportedVersion
		}
		data = data[1:]
	}
	return rawResponse{response}, response.ReadFrom(data)
}

// ask sends a raw request and returns its response, which is of type R.
func ask[R kmsg.Response](ctx context.Context, c *cluster, request *rawRequest) (response R, err error) {
	if request.newest > 0 {
		version, err := c.latestVersion(ctx, request.broker, request.body.Key())
		if err != nil {
			return response, err
		}
		if version < request.oldest {
			return response, pgerr.Unsupported("Kafka before version 0.11")
		}
		request.body.SetVersion(min(version, request.newest))
	}
	answer, err := c.exchange(ctx, request)
	response, _ = answer.(R)
	return response, err
}

func (c *cluster) latestVersion(ctx context.Context, broker int32, key int16) (int16, error) {
	offer, known := c.offers.Load(broker)
	if !known {
		var err error
		if offer, err = c.exchange(ctx, &rawRequest{body: new(kmsg.ApiVersionsRequest), broker: broker}); err != nil {
			return 0, err
		}
		c.offers.Store(broker, offer)
	}
	for _, api := range offer.(*kmsg.ApiVersionsResponse).ApiKeys {
		if api.ApiKey == key {
			return api.MaxVersion, nil
		}
	}
	return -1, nil
}

func (c *cluster) exchange(ctx context.Context, request *rawRequest) (kmsg.Response, error) {
	formatter := kmsg.NewRequestFormatter(kmsg.FormatterClientID(c.transport.ClientID))
	answer, err := c.roundTrip(ctx, exchange{request, formatter})
	if err != nil {
		return nil, err
	}
	return answer.(rawResponse).body, nil
}
