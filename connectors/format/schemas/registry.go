package schemas

import (
	"context"
	"errors"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/twmb/franz-go/pkg/sr"

	"github.com/millrace-db/millrace/connectors"
	"github.com/millrace-db/millrace/sql/pgerr"
)

const (
	// requestTimeout bounds the wait for one server, after which the next is tried.
	requestTimeout = 10 * time.Second
	maxReferences  = 1000
	// maxShownAnswer keeps a proxy's page of HTML out of an error.
	maxShownAnswer = 300
	latestVersion  = -1
)

// errUnknownID is a registry's own word that it has no such schema. Any other 404 may come of a wrong URL.
var errUnknownID = errors.New("the schema registry has no schema with that id")

// Registry is a client of a Confluent schema registry. It is safe for concurrent use.
type Registry struct {
	client *sr.Client
	// address is for errors, and holds no credentials.
	address string
}

// Schema is the text of a schema, and of all that it refers to.
type Schema struct {
	Type sr.SchemaType
	Text string
	// References has each schema after those that it refers to in turn.
	References []Reference
}

// Reference is a schema under the name by which another knows it.
type Reference struct{ Name, Text string }

// NewRegistry returns the registry that the options name, or nil if they name none. It touches nothing outside.
func NewRegistry(options map[string]string) (*Registry, error) {
	list, named := options[RegistryOption]
	if !named {
		for _, name := range []string{usernameOption, passwordOption} {
			if _, given := options[name]; given {
				return nil, optionError(name, "option %q needs option %q", name, RegistryOption)
			}
		}
		return nil, nil
	}
	urls := strings.Split(strings.ReplaceAll(list, " ", ""), ",")
	for _, address := range urls {
		// Neither error shows the value, which may hold a password.
		switch u, err := url.Parse(address); {
		case err != nil || u.Host == "" || u.Scheme != "http" && u.Scheme != "https":
			return nil, optionError(RegistryOption, "option %q takes URLs such as http://host:8081", RegistryOption)
		case u.User != nil:
			return nil, optionError(RegistryOption, "credentials belong in options %q and %q, not in the URL",
				usernameOption, passwordOption)
		}
	}
	settings := []sr.ClientOpt{
		sr.URLs(urls...), sr.UserAgent("millrace"),
		sr.HTTPClient(&http.Client{Timeout: requestTimeout, Transport: boundedTransport{}}),
	}
	if user, password := options[usernameOption], options[passwordOption]; user != "" || password != "" {
		settings = append(settings, sr.BasicAuth(user, password))
	}
	client, err := sr.NewClient(settings...)
	return &Registry{client, strings.Join(urls, ", ")}, err
}

func optionError(name, format string, args ...any) error {
	return &connectors.OptionError{Name: name, Err: pgerr.New(pgerr.InvalidParameterValue, format, args...)}
}

// boundedTransport limits the size of an answer. Requests are rare, so it leaves no connection open, and a Registry
// needs no closing.
type boundedTransport struct{}

func (boundedTransport) RoundTrip(request *http.Request) (*http.Response, error) {
	request = request.Clone(request.Context())
	request.Close = true
	response, err := http.DefaultTransport.RoundTrip(request)
	if err == nil {
		response.Body = http.MaxBytesReader(nil, response.Body, MaxSize)
	}
	return response, err
}

// Check reports why the registry does not answer, if it does not.
func (r *Registry) Check() error {
	if _, err := r.byID(0); !errors.Is(err, errUnknownID) {
		return err
	}
	return nil
}

func (r *Registry) byID(id uint32) (Schema, error) {
	found, err := r.client.SchemaByID(context.Background(), int(id))
	switch {
	case hasCode(err, sr.ErrSchemaNotFound):
		return Schema{}, errUnknownID
	case err != nil:
		return Schema{}, r.explain(err)
	}
	return r.complete(found)
}

// Latest returns the newest schema of the values of a topic.
func (r *Registry) Latest(topic string) (Schema, error) {
	subject := topic + "-value"
	found, err := r.client.SchemaByVersion(context.Background(), subject, latestVersion)
	switch {
	case hasCode(err, sr.ErrSubjectNotFound):
		return Schema{}, pgerr.New(pgerr.UndefinedObject, "the schema registry at %s has no subject %q", r.address, subject).
			Hintf("Register a schema there first, or declare the columns.")
	case err != nil:
		return Schema{}, r.explain(err)
	}
	return r.complete(found.Schema)
}

// Register adds an Avro schema to a subject, unless it is there already, and returns the frame for its messages.
func (r *Registry) Register(subject, text string) (frame []byte, err error) {
	const chosenByRegistry = -1
	id, err := r.client.RegisterSchema(context.Background(), subject, sr.Schema{Schema: text},
		chosenByRegistry, chosenByRegistry)
	if err != nil {
		return nil, r.explain(err).Wheref("registering a schema under subject %q", subject)
	}
	return appendFrame(nil, uint32(id)), nil
}

// complete fetches what a schema refers to.
func (r *Registry) complete(root sr.Schema) (Schema, error) {
	schema, seen := Schema{Type: root.Type, Text: root.Schema}, map[string]bool{}
	var follow func([]sr.SchemaReference) error
	follow = func(references []sr.SchemaReference) error {
		for _, to := range references {
			if seen[to.Name] {
				continue
			}
			if seen[to.Name] = true; len(seen) > maxReferences {
				return pgerr.New(pgerr.ProgramLimitExceeded, "a schema refers to more than %d others", maxReferences)
			}
			// A version that has been deleted softly still serves the messages that were written with it.
			found, err := r.client.SchemaByVersion(sr.WithParams(context.Background(), sr.ShowDeleted), to.Subject, to.Version)
			if err != nil {
				return r.explain(err).Wheref("fetching version %d of subject %q", to.Version, to.Subject)
			}
			if err := follow(found.References); err != nil {
				return err
			}
			schema.References = append(schema.References, Reference{to.Name, found.Schema.Schema})
		}
		return nil
	}
	err := follow(root.References)
	return schema, err
}

func hasCode(err error, want *sr.Error) bool {
	answer, ok := errors.AsType[*sr.ResponseError](err)
	return ok && answer.ErrorCode == want.Code
}

func (r *Registry) explain(err error) *pgerr.Error {
	answer, answered := errors.AsType[*sr.ResponseError](err)
	if !answered {
		if failure, ok := errors.AsType[*url.Error](err); ok {
			err = failure.Err
		}
		return pgerr.New(pgerr.ConnectionFailure, "no usable answer from the schema registry at %s: %v", r.address, err)
	}
	text := connectors.ValidText(answer.Error())
	switch answer.StatusCode {
	case http.StatusUnauthorized, http.StatusForbidden:
		return pgerr.New(pgerr.InvalidAuthorization, "the schema registry at %s refused access", r.address).
			Hintf("Check %s and %s.", usernameOption, passwordOption)
	case http.StatusConflict:
		return pgerr.New(pgerr.DatatypeMismatch, "the schema registry at %s finds the schema incompatible: %.*s",
			r.address, maxShownAnswer, text)
	}
	return pgerr.New(pgerr.ConnectionFailure, "the schema registry at %s answered with status %d: %.*s",
		r.address, answer.StatusCode, maxShownAnswer, text)
}
