package submitter

import (
	"sync"
	"time"
)

// A Pool sends requests from as many goroutines as there are requests in flight. One goroutine owns
// it, and decides how many that is. J is whatever stands for a record.
type Pool[J any] struct {
	submitter Submitter
	newRender func() Render[J]
	jobs      chan J
	results   chan Result[J]
	workers   sync.WaitGroup
	started   int
	inFlight  int
}

// A Render writes the request for a job into req, whose slices it may reuse.
type Render[J any] func(job J, req *Request) error

// A Result is what became of a job.
type Result[J any] struct {
	Job J
	// Err is the error of rendering. Nothing was sent then.
	Err   error
	Reply Reply
	Took  time.Duration
}

// NewPool returns an idle pool. Each of its goroutines gets a Render of its own.
func NewPool[J any](s Submitter, newRender func() Render[J]) *Pool[J] {
	return &Pool[J]{submitter: s, newRender: newRender, jobs: make(chan J, 256), results: make(chan Result[J], 256)}
}

// Send starts a job at once.
func (p *Pool[J]) Send(job J) {
	if p.inFlight++; p.inFlight > p.started {
		p.started++
		p.workers.Go(p.work)
	}
	p.jobs <- job
}

func (p *Pool[J]) work() {
	render := p.newRender()
	var req Request
	for job := range p.jobs {
		r := Result[J]{Job: job}
		if r.Err = render(job, &req); r.Err == nil {
			start := time.Now()
			r.Reply = p.submitter.Submit(&req)
			r.Took = time.Since(start)
		}
		p.results <- r
	}
}

// Results yields one result for each job. The owner calls Done for each that it takes.
func (p *Pool[J]) Results() <-chan Result[J] { return p.results }

// Done notes that a result was taken.
func (p *Pool[J]) Done() { p.inFlight-- }

// InFlight returns the number of jobs whose results have not been taken.
func (p *Pool[J]) InFlight() int { return p.inFlight }

// Close waits for the jobs in flight, and drops their results.
func (p *Pool[J]) Close() {
	close(p.jobs)
	for ; p.inFlight > 0; p.inFlight-- {
		<-p.results
	}
	p.workers.Wait()
}
