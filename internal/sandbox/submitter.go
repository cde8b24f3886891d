package sandbox

import (
	"errors"
	"fmt"
	"maps"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"

	"mdmbatch/submitter"
)

// Submitter is the submitter.Type for Submitter.url=sandbox:, which takes options as in
// sandbox:?delay=20ms&refuseEvery=100&refuseMatching=x. It starts a private server on loopback, where
// no proxy is ever used, and sends to it over HTTP as to any target.
func Submitter(target submitter.Target) (submitter.Submitter, error) {
	opts, err := parseOptions(target.URL)
	if err != nil {
		return nil, fmt.Errorf("in Submitter.url, %w. Write it as sandbox: or as sandbox:?delay=20ms&refuseEvery=100&refuseMatching=text", err)
	}
	server, err := Start("127.0.0.1:0", opts)
	if err != nil {
		return nil, err
	}
	target.URL = server.URL()
	client, err := submitter.HTTP(target)
	if err != nil {
		return nil, errors.Join(err, server.Close())
	}
	return private{client, server}, nil
}

// private is a submitter with a server of its own.
type private struct {
	submitter.Submitter
	server *Server
}

func (p private) Close() error {
	return errors.Join(p.Submitter.Close(), p.server.Close())
}

func parseOptions(raw string) (Options, error) {
	var opts Options
	scheme, query, _ := strings.Cut(raw, "?")
	if !strings.EqualFold(scheme, "sandbox:") || strings.Contains(query, "<<") {
		return opts, errors.New("the sandbox takes no host, path or placeholder")
	}
	values, err := url.ParseQuery(query)
	if err != nil {
		return opts, fmt.Errorf("the sandbox's options cannot be read: %w", err)
	}
	for _, name := range slices.Sorted(maps.Keys(values)) {
		if len(values[name]) > 1 {
			return opts, fmt.Errorf("the sandbox's option %q is given twice", name)
		}
		switch value := values.Get(name); name {
		case "delay":
			if opts.Delay, err = time.ParseDuration(value); err != nil || opts.Delay < 0 {
				return opts, fmt.Errorf("the sandbox's delay %q is not a length of time with a unit", value)
			}
		case "refuseEvery":
			if opts.RefuseEvery, err = strconv.Atoi(value); err != nil || opts.RefuseEvery < 0 {
				return opts, fmt.Errorf("the sandbox's refuseEvery %q is not a whole number from 0", value)
			}
		case "refuseMatching":
			opts.RefuseMatching = value
		default:
			return opts, fmt.Errorf("the sandbox has no option %q", name)
		}
	}
	return opts, nil
}
