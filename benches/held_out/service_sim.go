// Twin of service_sim.lam: a discrete-event simulation of a web shop's services, and a report on it.
package main

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
)

// Times are in microseconds. Events at the same time run in the order in which they were scheduled.
type event struct {
	time, serial int
	action       func()
}

type service struct {
	name             string
	idle, queueLimit int
	waiting          []func()
}

// A callback gets the size of a reply, or why there is none.
type callback func(bytes int, err error)

// A step is what a request makes the system do.
type step interface {
	perform(w *world, r *request, finish callback)
}

type topic int

const (
	byUser topic = iota
	byProduct
)

type cacheEntry struct{ bytes, expires int }

var errTimeout, errCrashed = errors.New("timeout"), errors.New("crash")

type overloaded struct{ target *service }

func (e overloaded) Error() string { return e.target.name + " overloaded" }

type span struct {
	service                string
	queued, started, ended int
}

type endpoint struct {
	path   string
	weight int
	plan   step
}

type request struct {
	path                                   string
	user, product, arrived, latency, bytes int
	err                                    error
	spans                                  []span
}

type world struct {
	now, scheduled, hits int
	events               eventHeap
	cache                map[string]cacheEntry
	log                  []*request
}

var seed = 1

func random(bound int) int { seed = seed * 48271 % 2147483647; return seed % bound }

// The engine

// An eventHeap is typed, to spare Go the boxing of container/heap.
type eventHeap []event

func earlier(a, b event) bool { return a.time < b.time || a.time == b.time && a.serial < b.serial }

func (q *eventHeap) push(e event) {
	heap := append(*q, e)
	i := len(heap) - 1
	for ; i > 0 && earlier(e, heap[(i-1)/2]); i = (i - 1) / 2 {
		heap[i] = heap[(i-1)/2]
	}
	heap[i], *q = e, heap
}

func (q *eventHeap) pop() event {
	heap := *q
	size := len(heap) - 1
	top, e, i := heap[0], heap[size], 0
	for child := 1; child < size; child = 2*i + 1 {
		if child+1 < size && earlier(heap[child+1], heap[child]) {
			child++
		}
		if !earlier(heap[child], e) {
			break
		}
		heap[i], i = heap[child], child
	}
	heap[i], *q = e, heap[:size]
	return top
}

func (w *world) after(delay int, action func()) {
	w.scheduled++
	w.events.push(event{w.now + delay, w.scheduled, action})
}

func (w *world) run() {
	for len(w.events) > 0 {
		next := w.events.pop()
		w.now = next.time
		next.action()
	}
}

func (w *world) release(s *service) {
	if len(s.waiting) == 0 {
		s.idle++
		return
	}
	w.after(0, s.waiting[0])
	s.waiting = s.waiting[1:]
}

type work struct{ time, bytes int }

func (p *work) perform(w *world, _ *request, finish callback) {
	slowdown := 1
	if random(50) == 0 {
		slowdown = 10
	}
	w.after((p.time/2+random(p.time))*slowdown, func() { finish(p.bytes, nil) })
}

type flaky struct {
	percent int
	body    step
}

func (p *flaky) perform(w *world, r *request, finish callback) {
	if random(100) < p.percent {
		finish(0, errCrashed)
	} else {
		p.body.perform(w, r, finish)
	}
}

// A call holds one of the service's workers for as long as the body takes.
type call struct {
	target *service
	body   step
}

func (p *call) perform(w *world, r *request, finish callback) {
	s, queued := p.target, w.now
	start := func() {
		started := w.now
		p.body.perform(w, r, func(bytes int, err error) {
			r.spans = append(r.spans, span{s.name, queued, started, w.now})
			w.release(s)
			w.after(100+random(100), func() { finish(bytes, err) })
		})
	}
	switch {
	case s.idle > 0:
		s.idle--
		start()
	case len(s.waiting) < s.queueLimit:
		s.waiting = append(s.waiting, start)
	default:
		finish(0, overloaded{s})
	}
}

type sequence []step

func (p sequence) perform(w *world, r *request, finish callback) { p.resume(w, r, 0, finish) }

func (p sequence) resume(w *world, r *request, bytes int, finish callback) {
	if len(p) == 0 {
		finish(bytes, nil)
		return
	}
	p[0].perform(w, r, func(more int, err error) {
		if err != nil {
			finish(0, err)
		} else {
			p[1:].resume(w, r, bytes+more, finish)
		}
	})
}

// A parallel step waits for every branch, and reports the first fault if there is one.
type parallel []step

func (p parallel) perform(w *world, r *request, finish callback) {
	pending, total := len(p), 0
	var fault error
	gather := func(bytes int, err error) {
		total += bytes
		if fault == nil {
			fault = err
		}
		if pending--; pending == 0 {
			finish(total, fault)
		}
	}
	for _, branch := range p {
		branch.perform(w, r, gather)
	}
}

type cached struct {
	prefix   string
	by       topic
	lifetime int
	body     step
}

func (p *cached) perform(w *world, r *request, finish callback) {
	id := r.product
	if p.by == byUser {
		id = r.user
	}
	key := p.prefix + ":" + strconv.Itoa(id)
	if entry, found := w.cache[key]; found && entry.expires > w.now {
		w.hits++
		w.after(50, func() { finish(entry.bytes, nil) })
		return
	}
	p.body.perform(w, r, func(bytes int, err error) {
		if err == nil {
			w.cache[key] = cacheEntry{bytes, w.now + p.lifetime}
		}
		finish(bytes, err)
	})
}

type retry struct {
	attempts, timeout int
	body              step
}

func (p *retry) perform(w *world, r *request, finish callback) { p.try(w, r, 1, finish) }

// An attempt that times out goes on using the services, but its reply is ignored.
func (p *retry) try(w *world, r *request, attempt int, finish callback) {
	settled := false
	settle := func(bytes int, err error) {
		if settled {
			return
		}
		settled = true
		if err == nil || attempt == p.attempts {
			finish(bytes, err)
		} else {
			w.after(1000<<attempt+random(1000), func() { p.try(w, r, attempt+1, finish) })
		}
	}
	w.after(p.timeout, func() { settle(0, errTimeout) })
	p.body.perform(w, r, settle)
}

// The shop

// shop gives endpoints whose weights add up to 100.
func shop() []endpoint {
	pool := func(name string, workers int) *service { return &service{name, workers, workers * 4, nil} }
	gateway, accounts, catalogue := pool("gateway", 400), pool("accounts", 40), pool("catalogue", 60)
	database, search, payments := pool("database", 28), pool("search", 20), pool("payments", 40)

	query := &retry{3, 30000, &call{database, &flaky{2, &work{2000, 700}}}}
	session := &cached{"session", byUser, 5000000, &call{accounts, query}}
	details := &call{catalogue, sequence{&work{500, 2000}, parallel{query, query}}}
	product := &cached{"product", byProduct, 2000000, details}
	lookup := &retry{2, 25000, &call{search, &work{3000, 1500}}}
	related := &cached{"related", byProduct, 9000000, lookup}
	charge := &retry{2, 200000, &call{payments, &flaky{5, &work{30000, 200}}}}
	page := func(steps ...step) step { return &call{gateway, sequence{session, sequence(steps), &work{800, 4000}}} }
	return []endpoint{
		{"/product", 50, page(parallel{product, related})},
		{"/search", 25, page(parallel{lookup, lookup}, product)},
		{"/basket", 15, page(query, product)},
		{"/checkout", 10, page(parallel{query, product}, charge, query)},
	}
}

func choose(endpoints []endpoint, ticket int) endpoint {
	for _, e := range endpoints {
		if ticket < e.weight {
			return e
		}
		ticket -= e.weight
	}
	panic("no endpoint")
}

// arrive starts a request, and schedules the next. One second in five is a rush.
func (w *world) arrive(endpoints []endpoint, remaining int) {
	if remaining == 0 {
		return
	}
	e := choose(endpoints, random(100))
	r := &request{path: e.path, user: random(1 + random(100000)), product: random(1 + random(20000)), arrived: w.now}
	e.plan.perform(w, r, func(bytes int, err error) {
		r.bytes, r.err, r.latency = bytes, err, w.now-r.arrived
		w.log = append(w.log, r)
	})
	gap := 600
	if w.now/1000000%5 == 4 {
		gap = 300
	}
	w.after(random(gap), func() { w.arrive(endpoints, remaining-1) })
}

// The report

type usage struct{ calls, waited, busy int }

func (w *world) report() {
	latencies, faults, usages, sent := map[string][]int{}, map[string]int{}, map[string]*usage{}, 0
	for _, r := range w.log {
		if r.err == nil {
			sent += r.bytes
			latencies[r.path] = append(latencies[r.path], r.latency)
		} else {
			faults[r.err.Error()]++
		}
		for _, s := range r.spans {
			total := usages[s.service]
			if total == nil {
				total = &usage{}
				usages[s.service] = total
			}
			total.calls++
			total.waited += s.started - s.queued
			total.busy += s.ended - s.started
		}
	}
	fmt.Printf("%d events, %d cache hits, %d bytes\n", w.scheduled, w.hits, sent)
	for _, path := range slices.Sorted(maps.Keys(latencies)) {
		times := latencies[path]
		slices.Sort(times)
		fmt.Printf("%s: %d served, p50 %d, p99 %d\n", path, len(times), times[len(times)/2], times[len(times)*99/100])
	}
	for _, name := range slices.Sorted(maps.Keys(usages)) {
		total := usages[name]
		fmt.Printf("%s: %d calls, waited %d, busy %d\n", name, total.calls, total.waited, total.busy)
	}
	for _, why := range slices.Sorted(maps.Keys(faults)) {
		fmt.Printf("%s: %d\n", why, faults[why])
	}
}

func main() {
	w := &world{cache: map[string]cacheEntry{}}
	w.arrive(shop(), argument(1))
	w.run()
	w.report()
}
