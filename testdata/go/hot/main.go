// Nested inlining in a program that imports nothing, so that it is quick to build for other systems.
package main

type counter struct{ state uint32 }

func rotate(value uint32, bits uint) uint32 {
	return value<<bits | value>>(32-bits)
}

func (c *counter) mix(value uint32) {
	c.state = rotate(c.state^value, 13) * 0x9e3779b1
}

//go:noinline
func (c *counter) run(rounds uint32) {
	for i := uint32(0); i < rounds; i++ {
		c.mix(i)
		c.mix(rotate(i, 3))
	}
}

func main() {
	var c counter
	c.run(1 << 20)
	println(c.state)
}
