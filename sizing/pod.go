package sizing

import "fmt"

// pod is everything in one container.
type pod struct {
	role     Role
	hardware Hardware
	pins     *pins
	// main is the role's own JVM; peon is each task's, on a MiddleManager.
	main, peon process
	slots      int64
}

// prepare refuses only pins that contradict each other. See also fits.
func (p *pod) prepare(role Role, hardware Hardware, pins *pins) *Refusal {
	*p = pod{role: role, hardware: hardware, pins: pins}
	if refusal := p.main.prepare(p.mainShape(), &pins.main, hardware.Memory); refusal != nil {
		return refusal
	}
	if role == MiddleManager {
		return p.peon.prepare(p.peonShape(), &pins.peon, hardware.Memory)
	}
	return p.checkIndexerSlots()
}

func (p *pod) mainShape() shape {
	cores, busyCores := p.hardware.cores(), p.hardware.wholeCores()
	s := shape{
		minHeap: minHeap, maxHeap: maxHeap, heapPercent: plainHeapPercent, wantDirect: plainDirect,
		processors: cores, httpThreads: defaultHTTPThreads(cores),
	}
	switch p.role {
	case Router:
		s.minHeap, s.maxHeap = minRouterHeap, maxRouterHeap
	case Broker:
		s.heapPercent, s.wantThreads, s.wantBuffer = brokerHeapPercent, 1, queryBuffer
		s.wantMergeBuffers = clamp(busyCores/coresPerBrokerMergeBuffer, minMergeBuffers, maxBrokerMergeBuffers)
	case Historical:
		s.heapPercent, s.wantThreads, s.wantBuffer = historicalHeapPercent, max(1, cores-1), queryBuffer
		s.maxHeap = clamp(roundDown(historicalHeapPerCore*p.hardware.MilliCPU/1000, heapStep), historicalBaseHeap,
			historicalMaxHeap)
		s.httpThreads = max(s.httpThreads, dataHTTPThreads)
	case Indexer:
		s.heapPercent, s.wantThreads, s.wantBuffer = taskHeapPercent, max(1, cores-1), taskBuffer
		s.minHeap = minHeap * p.leastSlots()
		s.maxHeap = max(maxHeap, indexerHeapPerSlot*p.wantSlots())
		s.httpThreads, s.httpPools = max(s.httpThreads, dataHTTPThreads), indexerHTTPPools
	case MiddleManager:
		// Not by memory: a larger container must never take memory from the peons.
		s.minHeap = min(minAnyHeap+middleManagerHeapPerSlot*p.wantSlots(), maxMiddleManagerHeap)
		s.maxHeap, s.wantDirect = s.minHeap, minPlainDirect
	}
	return s
}

func (p *pod) peonShape() shape {
	processors := Hardware{MilliCPU: p.hardware.MilliCPU / p.wantSlots()}.cores()
	return shape{
		minHeap: minHeap, maxHeap: maxPeonHeap, heapPercent: taskHeapPercent,
		wantThreads: clamp(p.hardware.wholeCores()/p.wantSlots(), 1, maxPeonThreads), wantBuffer: taskBuffer,
		processors: max(1, processors), httpThreads: dataHTTPThreads,
	}
}

func (p *pod) slotsPin() pin     { return p.pins.main.knobs[knobSlots] }
func (p *pod) leastSlots() int64 { return p.slotsPin().or(1) }
func (p *pod) wantSlots() int64 {
	return p.slotsPin().or(max(minUsefulSlots, p.hardware.wholeCores()))
}

func (p *pod) checkIndexerSlots() *Refusal {
	slots, heap := p.slotsPin(), p.main.heapPin
	if !slots.set() || !heap.set() || heap.value >= slots.value*minAnyHeap {
		return nil
	}
	return slots.refuse(
		fmt.Sprintf("%d task slots share the heap and need at least %s each, %s in all, but %s gives %s",
			slots.value, FormatBytes(minAnyHeap), FormatBytes(slots.value*minAnyHeap), heap, FormatBytes(heap.value)),
		"pin fewer slots or a larger heap")
}

// leastJVMs is the least memory for every JVM in the pod.
func (p *pod) leastJVMs() int64 {
	if p.role == MiddleManager {
		return p.main.least() + p.leastSlots()*p.peon.least()
	}
	return p.main.least()
}

// leastPageCache is a share of the container, expressed by the JVM's size.
func (p *pod) leastPageCache() int64 {
	if p.role != Historical {
		return 0
	}
	const jvmPercent = 100 - minPageCachePercent
	return roundUp((p.leastJVMs()*minPageCachePercent+jvmPercent-1)/jvmPercent, MiB)
}

func (p *pod) least() int64 { return p.leastJVMs() + p.leastPageCache() }

func (p *pod) fits() bool { return p.least() <= p.hardware.Memory }

func (p *pod) fill() {
	memory := p.hardware.Memory
	switch p.role {
	case Historical:
		p.main.fill(max(p.main.least(), memory*(100-pageCachePercent)/100))
	case MiddleManager:
		p.main.fill(p.main.least())
		p.fillSlots(memory - p.main.least())
	case Indexer:
		p.main.fill(memory)
		heap := p.main.heap
		p.slots = p.slotsPin().or(clamp(heap/indexerHeapPerSlot, clamp(heap/minHeap, 1, minUsefulSlots), p.wantSlots()))
	default:
		p.main.fill(memory)
	}
}

// fillSlots spends memory in this order: two small peons, then those two at
// full size, then more of that size up to one a core, then larger heaps. A peon
// does not grow into memory that the next slot would take back.
func (p *pod) fillSlots(room int64) {
	least := p.peon.least()
	full := p.peon.footprint(p.peon.heapPin.or(max(fullPeonHeap, p.peon.minHeap)), p.peon.fullDirect())
	p.slots = p.slotsPin().or(clamp(room/full, min(room/least, minUsefulSlots), p.wantSlots()))
	switch {
	case p.slots == p.wantSlots():
		p.peon.fill(room / p.slots)
	case p.slots < minUsefulSlots:
		p.peon.fill(least)
	default:
		p.peon.fill(min(room/p.slots, full))
	}
}

// value is the final value of a knob that has a property.
func (p *pod) value(of *process, k knob) int64 {
	switch k {
	case knobThreads:
		return of.threads
	case knobMergeBuffers:
		return of.mergeBuffers
	case knobBuffer:
		return of.buffer
	case knobSlots:
		return p.slots
	case knobCache:
		return of.pin(k).or(min(roundDown(of.heap/heapPerCacheByte, MiB), maxCache))
	case knobQueuedBytes:
		return of.pin(k).or(max(roundDown(of.heap/heapPerQueuedByte, MiB), minQueuedBytes))
	case knobIngestionLimit:
		return of.pin(k).or(roundDown(of.heap/heapPerIngestionByte, MiB))
	case knobConnections:
		if p.role == Router {
			return of.pin(k).or(of.httpThreads)
		}
		return of.pin(k).or(brokerConnections)
	}
	return of.httpThreads
}
