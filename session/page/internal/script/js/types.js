// The types that several modules share. Those that cross to Go are declared there too.

/**
 * An element, with the members that only some tags have.
 * @typedef {HTMLInputElement & {
 *   contentDocument?: Document | null, control?: El | null, href?: string, open?: boolean, target?: string,
 *   label: string, selected?: boolean, options: El[], selectedOptions: El[],
 *   assignedNodes?: () => Node[],
 * }} El
 *
 * @typedef {{x: number, y: number}} Point
 * @typedef {{left: number, top: number, right: number, bottom: number}} Box
 * @typedef {{ref?: string, selector?: string, role?: string, name?: string, frame?: string}} Target
 * @typedef {{code: string, message: string, retry?: boolean, frame?: string}} Failure
 * @typedef {{left: number, top: number, width: number, height: number, scale: number, touch: boolean, hidden: boolean}} View
 *
 * @typedef {{ref: string, role: string, name: string, text: string, visible: boolean, enabled: boolean,
 *   bounds?: {x: number, y: number, width: number, height: number},
 *   file_input?: {accept: string, accept_truncated: boolean, multiple: boolean, files: number},
 *   foreign?: boolean}} PageNode
 */

/**
 * Where input reaches an element. `at` is in the visual viewport; `offset`
 * counts from where WebDriver puts the handed element's centre.
 * @typedef {{at: Point, offset: Point, central?: boolean, view: View}} Aim
 */

/**
 * `kind` is the control that the caller insists on. A secret's value is never sent to a script.
 * `appends` says that the driver's keys ignore the selection, so the first must find the field empty.
 * @typedef {{value: string, kind?: string, secret?: boolean, insert?: boolean, appends?: boolean}} FieldArgs
 */

/**
 * `input` is what the control still needs: "keys", "click", "script" or nothing.
 * @typedef {{ref: string, kind: string, input?: string, expect?: string, aim?: Aim, type?: string}} FieldPlan
 */

/** @typedef {{key: string, shiftKey?: boolean, ctrlKey?: boolean, altKey?: boolean, metaKey?: boolean}} Chord */
