package submitter

import "strings"

// results is the set of ResultCodes that a reply holds.
type results uint8

const (
	resultSuccess results = 1 << iota
	resultWarning
	resultFatal
	// resultOther stands for an unknown code, and for codes in a reply whose form leaves them without proof.
	resultOther

	// resultApplied holds the codes by which MDM says that it has applied a transaction.
	resultApplied = resultSuccess | resultWarning
)

func resultOf(text string) results {
	switch text {
	case "SUCCESS":
		return resultSuccess
	case "WARNING":
		return resultWarning
	case "FATAL":
		return resultFatal
	}
	return resultOther
}

// A verdict is what a reply says of its request as a whole.
type verdict struct {
	results results
	// composite is true for the reply to a composite transaction, and fault for a SOAP fault.
	composite, fault bool
}

// applied reports whether the ResultCodes prove that the whole request was applied.
func (v verdict) applied() bool {
	return v.results != 0 && v.results&^resultApplied == 0
}

// refused reports whether they prove that none of it was.
func (v verdict) refused() bool {
	return v.results&resultFatal != 0 && (v.composite || v.results&resultApplied == 0)
}

// A place is where an element stands in MDM's reply. A ResultCode counts only in its two places within
// a response: one that is echoed in a business object or quoted in a message says nothing of this request.
type place uint8

const (
	elsewhere place = iota
	atDocument
	// atEnvelope, atBody, atFault and atDetail are the parts of a SOAP message.
	atEnvelope
	atBody
	atFault
	atDetail
	// atRoot is a root whose name does not tell whether it is a response or holds responses.
	atRoot
	// atService is a response, such as TCRMService.
	atService
	atControl
	atResponse
	atResult
	atResultCode
)

// An outline follows the elements of a reply, for the scanner and the parser alike, and says in the
// end what its ResultCodes prove.
type outline struct {
	codes results
	// wrapped counts the responses that lie under a further root.
	wrapped int
	// awaitsCode is true while the latest of those has no ResultCode, and lacksCode if an earlier one had none.
	awaitsCode, lacksCode bool
	// namedComposite is true if a root calls itself a composite.
	namedComposite bool
	// stranger is true if a root holds something that is no part of a reply of MDM.
	stranger bool
	// fault is true if the reply has a SOAP fault.
	fault bool
}

// enter returns the place of an element that starts.
func (o *outline) enter(parent place, name string) place {
	switch parent {
	case atService:
		return partOfResponse(name)
	case atResponse:
		if name == "TxResult" {
			return atResult
		}
	case atControl, atResult:
		if name == "ResultCode" {
			return atResultCode
		}
	case atDocument:
		return o.enterRoot(name)
	case atBody:
		if name == "Fault" {
			o.fault = true
			return atFault
		}
		return o.enterRoot(name)
	case atRoot:
		return o.enterBelowRoot(name)
	case atEnvelope:
		if name == "Body" {
			return atBody
		}
	case atFault:
		if strings.EqualFold(name, "detail") { // SOAP 1.2 spells it Detail.
			return atDetail
		}
	case atDetail:
		if part := partOfResponse(name); part != elsewhere {
			return part
		}
		return o.enterRoot(name)
	case elsewhere, atResultCode:
	}
	return elsewhere
}

func partOfResponse(name string) place {
	switch name {
	case "ResponseControl":
		return atControl
	case "TxResponse":
		return atResponse
	}
	return elsewhere
}

// enterRoot takes any name, since MDM's web services name the root after the operation, and a
// composite's root can be customised.
func (o *outline) enterRoot(name string) place {
	switch {
	case name == "Envelope":
		return atEnvelope
	case name == "Fault":
		return elsewhere
	case isComposite(name):
		o.namedComposite = true
	case isService(name):
		return atService
	}
	return atRoot
}

func (o *outline) enterBelowRoot(name string) place {
	part := partOfResponse(name)
	switch {
	case part != elsewhere, name == "GlobalFields":
	case isComposite(name):
		return o.enterRoot(name)
	case isService(name):
		o.wrapped++
		o.lacksCode = o.lacksCode || o.awaitsCode
		o.awaitsCode = true
		return atService
	default:
		o.stranger = true
	}
	return part
}

func isService(name string) bool { return strings.HasSuffix(name, "Service") }

func isComposite(name string) bool {
	return strings.Contains(name, "CompositeService") || strings.HasSuffix(name, "CompositeResponse")
}

// addCode notes the text of an element at atResultCode.
func (o *outline) addCode(text string) {
	o.codes |= resultOf(text)
	o.awaitsCode = false
}

// verdict returns what the outline of a whole reply says.
func (o *outline) verdict() verdict {
	return verdict{results: o.results(), composite: o.composite(), fault: o.fault}
}

// composite reports whether the reply is that of a composite transaction, which rolls back whole.
func (o *outline) composite() bool {
	return o.wrapped > 1 && !o.stranger || o.wrapped > 0 && o.namedComposite
}

// results returns the ResultCodes of a whole reply, with resultOther where they prove no success.
func (o *outline) results() results {
	switch {
	case o.codes == 0:
		return 0
	case o.wrapped > 0 && o.stranger && !o.namedComposite:
		// This is someone else's document, which merely quotes a response.
		return resultOther
	case o.wrapped > 0 && (o.stranger || o.awaitsCode || o.lacksCode), o.fault && o.codes&resultFatal == 0:
		return o.codes | resultOther
	}
	return o.codes
}
