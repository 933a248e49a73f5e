package fetcher

import "sync"

// A cache forgets what has not been used for a while: when the young generation is full, the old one goes.
// The zero value is ready.
type cache[V any] struct {
	mu         sync.Mutex
	young, old map[string]weighed[V]
	weight     int
}

type weighed[V any] struct {
	value  V
	weight int
}

// generationBytes holds some 16,000 small entries: twice the hosts that the scheduler looks at.
const generationBytes = 4 << 20

func (c *cache[V]) get(key string) (V, bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	entry, ok := c.young[key]
	if !ok {
		if entry, ok = c.old[key]; ok {
			c.add(key, entry)
		}
	}
	return entry.value, ok
}

// put stores a value that holds about size bytes beyond its own.
func (c *cache[V]) put(key string, value V, size int) {
	const overhead = 256
	c.mu.Lock()
	defer c.mu.Unlock()
	c.add(key, weighed[V]{value, overhead + size})
}

func (c *cache[V]) add(key string, entry weighed[V]) {
	if c.young == nil || c.weight >= generationBytes {
		c.young, c.old, c.weight = map[string]weighed[V]{}, c.young, 0
	}
	c.young[key] = entry
	c.weight += entry.weight
}
