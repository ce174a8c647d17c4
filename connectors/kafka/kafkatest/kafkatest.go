// Package kafkatest runs a Kafka-protocol cluster on loopback for tests, and reads and writes it with franz-go, so that
// the connector is never checked against its own code. Its methods fail the test, and are for the test's goroutine.
package kafkatest

import (
	"context"
	"crypto/tls"
	"errors"
	"net"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/sasl"
	"github.com/twmb/franz-go/pkg/sasl/plain"
	"github.com/twmb/franz-go/pkg/sasl/scram"

	"github.com/millrace-db/millrace/tests/program"
)

// The account of a cluster with SASL.
const (
	User     = "miller"
	Password = "grist-for-the-mill"
)

// Config says what cluster to start. The zero value is one broker, without security, that keeps its data in memory.
type Config struct {
	Brokers int
	// TLS makes brokers speak TLS, and ClientCertificates makes them ask for a certificate too.
	TLS, ClientCertificates bool
	// SASL is PLAIN, SCRAM-SHA-256 or SCRAM-SHA-512, if it is not empty.
	SASL string
	// Durable keeps the data on disk, so that it survives Stop and Restart.
	Durable bool
	// Extra is passed on to kfake.
	Extra []kfake.Opt
}

// Cluster is a running cluster. The embedded one, which injects faults and moves leaders, changes at Restart.
type Cluster struct {
	*kfake.Cluster
	t        testing.TB
	config   Config
	identity *identity
	settings []kfake.Opt
	addrs    []string
	producer *kgo.Client
}

// Start starts a cluster that stops when the test ends.
func Start(t testing.TB, config Config) *Cluster {
	t.Helper()
	c := &Cluster{t: t, config: config, settings: append([]kfake.Opt{kfake.ListenFn(listen)}, config.Extra...)}
	if config.TLS {
		c.identity = newIdentity(t)
		c.settings = append(c.settings, kfake.TLS(c.tlsConfig()))
	}
	if config.SASL != "" {
		c.settings = append(c.settings, kfake.EnableSASL(), kfake.Superuser(config.SASL, User, Password))
	}
	if config.Durable {
		c.settings = append(c.settings, kfake.DataDir(t.TempDir()))
	}
	ports := make([]int, max(config.Brokers, 1))
	for i := range ports {
		ports[i] = program.Port(t)
	}
	c.settings = append(c.settings, kfake.Ports(ports...))
	c.start()
	c.addrs = c.ListenAddrs()
	t.Cleanup(c.Stop)
	return c
}

// listen keeps brokers on loopback. A child of the test's holds a listener that was just closed until its exec.
func listen(network, address string) (net.Listener, error) {
	_, port, _ := net.SplitHostPort(address)
	for deadline := time.Now().Add(program.Patience); ; time.Sleep(10 * time.Millisecond) {
		listener, err := net.Listen(network, net.JoinHostPort("127.0.0.1", port))
		if !errors.Is(err, syscall.EADDRINUSE) || time.Now().After(deadline) {
			return listener, err
		}
	}
}

func (c *Cluster) start() {
	c.t.Helper()
	var err error
	c.Cluster, err = kfake.NewCluster(c.settings...)
	c.must(err)
}

// Stop stops every broker.
func (c *Cluster) Stop() {
	if c.Cluster != nil {
		c.Close()
		c.Cluster = nil
	}
}

// Restart stops the brokers, if they run, and starts them at the same addresses.
func (c *Cluster) Restart() {
	c.t.Helper()
	c.Stop()
	c.start()
	c.producer = nil
}

// Servers returns the brokers' addresses, separated by commas.
func (c *Cluster) Servers() string { return strings.Join(c.addrs, ",") }

// Options returns the connector's options for reaching the cluster, in a new map.
func (c *Cluster) Options() map[string]string {
	options := map[string]string{"properties.bootstrap.server": c.Servers()}
	if c.config.TLS {
		options["properties.ssl.ca.pem"] = c.identity.certificate
	}
	if c.config.ClientCertificates {
		options["properties.ssl.certificate.pem"] = c.identity.certificate
		options["properties.ssl.key.pem"] = c.identity.key
	}
	if c.config.SASL != "" {
		options["properties.sasl.mechanism"] = c.config.SASL
		options["properties.sasl.username"] = User
		options["properties.sasl.password"] = Password
	}
	return options
}

func (c *Cluster) tlsConfig() *tls.Config {
	config := &tls.Config{Certificates: []tls.Certificate{c.identity.pair}, RootCAs: c.identity.pool}
	if c.config.ClientCertificates {
		config.ClientAuth, config.ClientCAs = tls.RequireAndVerifyClientCert, c.identity.pool
	}
	return config
}

// Client returns a client that is closed when the test ends. It sends a record to the partition that the record names.
func (c *Cluster) Client(extra ...kgo.Opt) *kgo.Client {
	c.t.Helper()
	settings := []kgo.Opt{
		kgo.SeedBrokers(c.addrs...), kgo.RecordPartitioner(kgo.ManualPartitioner()), kgo.DisableClientMetrics(),
		kgo.MetadataMinAge(10 * time.Millisecond), kgo.ProducerLinger(0), kgo.FetchMaxWait(100 * time.Millisecond),
		kgo.RetryBackoffFn(func(int) time.Duration { return 10 * time.Millisecond }),
	}
	if c.config.TLS {
		settings = append(settings, kgo.DialTLSConfig(c.tlsConfig()))
	}
	if c.config.SASL != "" {
		settings = append(settings, kgo.SASL(map[string]sasl.Mechanism{
			"PLAIN":         plain.Auth{User: User, Pass: Password}.AsMechanism(),
			"SCRAM-SHA-256": scram.Auth{User: User, Pass: Password}.AsSha256Mechanism(),
			"SCRAM-SHA-512": scram.Auth{User: User, Pass: Password}.AsSha512Mechanism(),
		}[c.config.SASL]))
	}
	client, err := kgo.NewClient(append(settings, extra...)...)
	c.must(err)
	c.t.Cleanup(client.Close)
	return client
}

// Admin returns an administrative client.
func (c *Cluster) Admin() *kadm.Client { return kadm.NewClient(c.Client()) }

// Topic creates a topic.
func (c *Cluster) Topic(name string, partitions int32) {
	c.t.Helper()
	c.must(c.CreateTopic(name, partitions, nil))
	c.producer = nil // it may know an earlier topic of the name
}

// Produce appends records, each to its Topic and Partition, and waits until they are stored.
func (c *Cluster) Produce(records ...*kgo.Record) {
	c.t.Helper()
	if c.producer == nil {
		c.producer = c.Client()
	}
	c.must(c.producer.ProduceSync(c.context(), records...).FirstErr())
}

// Send appends values without keys to a partition.
func (c *Cluster) Send(topic string, partition int32, values ...string) {
	c.t.Helper()
	c.Produce(Records(topic, partition, values...)...)
}

// Records makes a record of each value.
func Records(topic string, partition int32, values ...string) []*kgo.Record {
	records := make([]*kgo.Record, len(values))
	for i, value := range values {
		records[i] = &kgo.Record{Topic: topic, Partition: partition, Value: []byte(value)}
	}
	return records
}

// Begin writes records in a transaction, and returns the function that commits or aborts it.
func (c *Cluster) Begin(id string, records ...*kgo.Record) (end func(commit bool)) {
	c.t.Helper()
	client := c.Client(kgo.TransactionalID(id))
	c.must(client.BeginTransaction())
	c.must(client.ProduceSync(c.context(), records...).FirstErr())
	return func(commit bool) {
		c.t.Helper()
		c.must(client.EndTransaction(c.context(), kgo.TransactionEndTry(commit)))
		client.Close()
	}
}

// Consume returns the committed records that a topic has now, by partition and then by offset.
func (c *Cluster) Consume(topic string) []*kgo.Record {
	c.t.Helper()
	ctx := c.context()
	// Control records are kept because one may be the last before the end.
	client := c.Client(kgo.ConsumeTopics(topic), kgo.FetchIsolationLevel(kgo.ReadCommitted()), kgo.KeepControlRecords())
	defer client.Close()
	starts, err := kadm.NewClient(client).ListStartOffsets(ctx, topic)
	c.must(err)
	ends, err := kadm.NewClient(client).ListCommittedOffsets(ctx, topic)
	c.must(err)
	c.must(ends.Error())
	var all []*kgo.Record
	read := map[int32][]*kgo.Record{}
	for p := range int32(len(ends[topic])) {
		end := ends[topic][p].Offset
		for starts[topic][p].Offset < end && (read[p] == nil || read[p][len(read[p])-1].Offset < end-1) {
			fetches := client.PollFetches(ctx)
			c.must(fetches.Err())
			fetches.EachRecord(func(r *kgo.Record) { read[r.Partition] = append(read[r.Partition], r) })
		}
		for _, r := range read[p] {
			if r.Offset < end && !r.Attrs.IsControl() {
				all = append(all, r)
			}
		}
	}
	return all
}

// context bounds a request, so that a test fails rather than hangs.
func (c *Cluster) context() context.Context {
	ctx, cancel := context.WithTimeout(context.Background(), time.Minute)
	c.t.Cleanup(cancel)
	return ctx
}

func (c *Cluster) must(err error) {
	c.t.Helper()
	if err != nil {
		c.t.Fatal(err)
	}
}
