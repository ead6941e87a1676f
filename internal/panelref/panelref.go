// Package panelref finds the panels that a tool's result names.
package panelref

import (
	"encoding/json"
	"fmt"
)

// In maps each panel id in the result of a plan's step to the $ref that selects it.
func In(stepID, tool string, result json.RawMessage) map[string]string {
	type panel struct {
		ID string `json:"panel_id"`
	}
	var named struct {
		Panels []panel `json:"panels"`
		Panel  panel   `json:"panel"`
	}
	if tool != "browser_list" && tool != "browser_create" || json.Unmarshal(result, &named) != nil {
		return nil
	}
	refs := map[string]string{named.Panel.ID: stepID + "#/panel/panel_id"}
	for i, p := range named.Panels {
		refs[p.ID] = fmt.Sprintf("%s#/panels/%d/panel_id", stepID, i)
	}
	delete(refs, "")
	return refs
}
