package objects

import (
	"cmp"
	"context"
	"net/url"
	"os"
	"regexp"
	"strings"

	"github.com/minio/minio-go/v7"
	"github.com/minio/minio-go/v7/pkg/credentials"
	"github.com/minio/minio-go/v7/pkg/s3utils"

	"github.com/millrace-db/millrace/connectors"
	"github.com/millrace-db/millrace/sql/pgerr"
)

const (
	optionEndpoint = "s3.endpoint_url"
	optionRegion   = "s3.region_name"
	optionAccess   = "s3.credentials.access"
	optionSecret   = "s3.credentials.secret" //nolint:gosec // the name of an option
)

// Options are the way to S3.
var Options = []connectors.Option{
	{Name: optionEndpoint, Address: true, Doc: "The URL of the S3 service."},
	{Name: optionRegion, Doc: "The region of the bucket."},
	{Name: optionAccess, Secret: true, Doc: "The access key ID."},
	{Name: optionSecret, Secret: true, Doc: "The secret access key."},
}

const (
	endpointHint = "Give the URL of the service, such as 'https://s3.eu-west-1.amazonaws.com' or 'http://localhost:9000'."
	// tries is low because sources and sinks try again themselves, and show the cause meanwhile.
	tries = 3
)

var regionName = regexp.MustCompile(`^[\w-]+$`)

type opener = func(context.Context) (Store, error)

func s3Opener(bucket string, options map[string]string, invalid func(hint string) error) (opener, error) {
	if s3utils.CheckValidBucketName(bucket) != nil {
		return nil, invalid("Begin with the name of a bucket, as in 's3://bucket/folder/'.")
	}
	endpoint, err := parseEndpoint(options[optionEndpoint])
	if err != nil {
		return nil, err
	}
	region := cmp.Or(options[optionRegion], s3utils.GetRegionFromURL(*endpoint),
		os.Getenv("AWS_REGION"), os.Getenv("AWS_DEFAULT_REGION"), "us-east-1")
	if !regionName.MatchString(region) {
		return nil, connectors.InvalidOption(optionRegion, region, "Give a region such as 'eu-west-1'.")
	}
	keys, err := chooseKeys(options)
	if err != nil {
		return nil, err
	}
	secure := endpoint.Scheme == "https"
	return func(ctx context.Context) (Store, error) {
		transport, err := minio.DefaultTransport(secure)
		if err != nil {
			return nil, err
		}
		core, err := minio.NewCore(endpoint.Host,
			&minio.Options{Creds: keys, Secure: secure, Transport: transport, Region: region, MaxRetries: tries})
		if err != nil {
			return nil, connectors.InvalidOption(optionEndpoint, options[optionEndpoint], endpointHint)
		}
		core.SetS3EnableDualstack(false)
		return &s3Store{ctx: ctx, core: core, transport: transport, bucket: bucket}, nil
	}, nil
}

// parseEndpoint has no default, so that no request goes to a host that nobody named.
func parseEndpoint(text string) (*url.URL, error) {
	if text == "" {
		err := pgerr.New(pgerr.InvalidParameterValue, "option %q is required for a path on S3", optionEndpoint)
		return nil, &connectors.OptionError{Name: optionEndpoint, Err: err.Hintf(endpointHint)}
	}
	u, err := url.Parse(text)
	if err != nil || u.Scheme != "http" && u.Scheme != "https" || u.Hostname() == "" ||
		!strings.EqualFold(strings.TrimSuffix(text, "/"), u.Scheme+"://"+u.Host) {
		return nil, connectors.InvalidOption(optionEndpoint, text, endpointHint)
	}
	return u, nil
}

// chooseKeys looks in the options and then in the environment, and nowhere else. Without keys, requests are anonymous.
func chooseKeys(options map[string]string) (*credentials.Credentials, error) {
	access, secret := options[optionAccess], options[optionSecret]
	switch {
	case access == "" && secret == "":
		return credentials.NewStaticV4(
			os.Getenv("AWS_ACCESS_KEY_ID"), os.Getenv("AWS_SECRET_ACCESS_KEY"), os.Getenv("AWS_SESSION_TOKEN")), nil
	case access == "" || secret == "":
		return nil, pgerr.New(pgerr.InvalidParameterValue, "options %q and %q must be given together",
			optionAccess, optionSecret)
	}
	return credentials.NewStaticV4(access, secret, ""), nil
}
