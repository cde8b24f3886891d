package submitter

import (
	"cmp"
	"slices"
	"strings"
)

// success gives the captures of a request that was applied, and the warnings that came with it.
func (c *categorizer) success(found *content) Reply {
	reply := Reply{Category: Succeeded, Captured: found.captured}
	if len(found.errors) > 0 || found.results&resultWarning != 0 {
		warning := cmp.Or(describe(found.errors), "the target answered WARNING without a DWLError")
		reply.Warning = tidy(c.secrets.Replace(warning), MaxReasonLength)
	}
	return reply
}

// refusal gives all the errors of a FATAL.
func refusal(errs []dwlError) Reply {
	reply := Reply{Category: Failed}
	for _, e := range errs {
		// The code is cut to maxCodeLength only once it is masked.
		if code := tidy(e.code, MaxReasonLength); code != "" {
			reply.Codes = append(reply.Codes, code)
		}
	}
	if len(reply.Codes) == 0 {
		reply.Codes = []string{"FATAL"}
	}
	reply.Reason = cmp.Or(describe(errs), "the target answered FATAL without a DWLError. Its own log may say why")
	return reply
}

// unclearCodes is the outcome of a reply that has ResultCodes, and is neither applied nor refused.
func (c *categorizer) unclearCodes(found *content, body []byte) Reply {
	if found.results&resultFatal == 0 {
		return newReply(InDoubt, "UNKNOWN_RESULT_CODE", "the reply has an unknown ResultCode, or its ResultCodes do not cover all of it. %s%s", lookItUp, c.quote(body))
	}
	return newReply(InDoubt, "MIXED_RESULT_CODES", "the reply has both a success and a FATAL, so a part of the request may stand. %s. The errors: %s",
		lookItUp, cmp.Or(describe(found.errors), "none are given"))
}

// describe puts all messages before the details, and those before the Java exceptions. A reason that
// is cut at its limit thus loses the end of a stack trace, and not a message.
func describe(errs []dwlError) string {
	var messages, details, throwables []string
	for _, e := range errs {
		message := cmp.Or(e.message, "no message")
		if label := strings.TrimSpace(e.code + " " + e.kind); label != "" {
			message = label + ": " + message
		}
		messages = appendNew(messages, message)
		details = appendNew(details, e.detail)
		throwables = appendNew(throwables, e.throwable)
	}
	text := strings.Join(messages, "; ")
	if len(details) > 0 {
		text = strings.TrimSuffix(text, ".") + ". Detail: " + strings.Join(details, "; ")
	}
	if len(throwables) > 0 {
		text = strings.TrimSuffix(text, ".") + ". Throwable: " + strings.Join(throwables, "; ")
	}
	return text
}

// appendNew leaves out a repeat, since MDM gives an error both in the result and in the object that it concerns.
func appendNew(texts []string, text string) []string {
	if text == "" || slices.Contains(texts, text) {
		return texts
	}
	return append(texts, text)
}
