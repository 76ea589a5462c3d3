package faults

import (
	"bytes"
	"encoding/json"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// Heal is the value of a "heal" step. Its short form is the fault's name alone.
type Heal struct {
	Name string `json:"name"`
	// Do fails the calls that the fault holds instead of releasing them. It is [Error] or [Refuse].
	Do Effect `json:"do,omitempty"`
	// Code and RetryAfter are as in [Fault].
	Code       int              `json:"code,omitempty"`
	RetryAfter *metav1.Duration `json:"retryAfter,omitempty"`
}

// longHeal has Heal's fields without its JSON methods.
type longHeal Heal

// UnmarshalJSON reads either form, and rejects unknown keys.
func (h *Heal) UnmarshalJSON(data []byte) error {
	*h = Heal{}
	if !bytes.HasPrefix(bytes.TrimSpace(data), []byte("{")) {
		return json.Unmarshal(data, &h.Name)
	}
	decoder := json.NewDecoder(bytes.NewReader(data))
	decoder.DisallowUnknownFields()
	return decoder.Decode((*longHeal)(h))
}

// MarshalJSON writes the short form where it says everything.
func (h Heal) MarshalJSON() ([]byte, error) {
	if h == (Heal{Name: h.Name}) {
		return json.Marshal(h.Name)
	}
	return json.Marshal(longHeal(h))
}

// Validate reports the first mistake, as a [*KeyError].
func (h Heal) Validate() error {
	if h.Name == "" {
		return keyErrorf("name", "say which fault to heal")
	}
	if h.Do != "" && h.Do != Error && h.Do != Refuse {
		return keyErrorf("do", "held calls can fail with error or refuse, not %q; leave it out to release them", h.Do)
	}
	return validateError(h.Do, h.Code, h.RetryAfter)
}

// ValidateFor is Validate, and also checks that h suits the fault that it names.
func (h Heal) ValidateFor(f Fault) error {
	if err := h.Validate(); err != nil {
		return err
	}
	if h.Do != "" && !f.Do.holds() {
		return keyErrorf("do", "fault %q holds no calls to fail: it does %s", f.Name, f.Do)
	}
	return nil
}
