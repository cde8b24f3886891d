package runtimeoverride

import (
	"fmt"
	"slices"
)

// A Layer is a source of settings. Each lies over those with a lower value.
type Layer int

// The five layers, with the defaults below them and `mdmbatch set` above.
const (
	Default Layer = iota
	BatchProperties
	ExtProperties
	InputType
	Definition
	RuntimeOverride
	Set
)

var layerNames = []string{"default", "Batch.properties", "ExtProperties", "runtime.override.input", "runtime.override.jobdef", "RuntimeOverride", "set"}

func (l Layer) String() string {
	if l < Default || l > Set {
		return fmt.Sprintf("Layer(%d)", int(l))
	}
	return layerNames[l]
}

// MarshalText writes the layer's name.
func (l Layer) MarshalText() ([]byte, error) { return []byte(l.String()), nil }

// UnmarshalText reads what MarshalText writes.
func (l *Layer) UnmarshalText(name []byte) error {
	i := slices.Index(layerNames, string(name))
	if i < 0 {
		return fmt.Errorf("%q is not a layer of settings", name)
	}
	*l = Layer(i)
	return nil
}
