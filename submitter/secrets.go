package submitter

import (
	"strings"
)

// maskerFor returns the masker of a target, whose requests have that Authorization header.
func maskerFor(t Target, e endpoint, authorization string) *masker {
	_, token, _ := strings.Cut(authorization, " ")
	// A token may stand under any name, in a header, the path or the query.
	path, query, _ := strings.Cut(string(e.path), "?")
	candidates := []string{path}
	for parameter := range strings.SplitSeq(query, "&") {
		_, value, _ := strings.Cut(parameter, "=")
		candidates = append(candidates, value)
	}
	for _, value := range t.Headers {
		candidates = append(candidates, value)
	}
	var possible []string
	for _, candidate := range candidates {
		if len(candidate) >= distinctLength {
			possible = append(possible, candidate)
		}
	}
	return newMasker(append(t.Secrets(), token), possible)
}

// conceal takes the secrets out of all that a reply carries on to files, logs and the database.
func (h *head) conceal(reply *Reply) {
	for i, value := range reply.Captured {
		reply.Captured[i] = h.secrets.value(value)
	}
	for i, code := range reply.Codes {
		reply.Codes[i] = tidy(h.secrets.value(code), maxCodeLength)
	}
	if reply.Reason == "" {
		return
	}
	reply.Reason = tidy(h.secrets.Replace(reply.Reason), MaxReasonLength)
	if reply.Category == Misconfigured {
		reply.Reason += h.withheld
	}
}

// withheldNote returns the end of a reason, which names the settings that the target was not given.
func withheldNote(keys []string) string {
	if len(keys) == 0 {
		return ""
	}
	return ". Set for another host, and so withheld from this one: " + strings.Join(keys, ", ") +
		". Set what this host needs beside its Submitter.url"
}
