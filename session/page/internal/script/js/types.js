// The types that several modules share. Those that cross to Go are declared there too.

/**
 * An element, with the members that only some tags have.
 * @typedef {HTMLInputElement & {
 *   contentDocument?: Document | null, control?: El | null, href?: string, open?: boolean, target?: string,
 *   currentCSSZoom: number, label: string, selected?: boolean, options: El[], selectedOptions: El[],
 *   assignedNodes?: () => Node[], editContext?: {text: string, updateSelection: (start: number, end: number) => void},
 * }} El
 *
 * @typedef {{x: number, y: number}} Point
 * @typedef {{left: number, top: number, right: number, bottom: number}} Box
 * @typedef {{ref?: string, selector?: string, role?: string, name?: string, frame?: string,
 *   testId?: string, text?: string, partial?: boolean, nth?: number, within?: Target}} Target
 * @typedef {{code: string, message: string, retry?: boolean, frame?: string, need?: string, hover?: string}} Failure
 * @typedef {{left: number, top: number, width: number, height: number, scale: number, touch: boolean, hidden: boolean}} View
 *
 * @typedef {{ref: string, role: string, name: string, text: string, visible: boolean, enabled: boolean,
 *   bounds?: {x: number, y: number, width: number, height: number},
 *   file_input?: {accept: string, accept_truncated: boolean, multiple: boolean, files: number},
 *   foreign?: boolean, value?: string, checked?: boolean, href?: string}} PageNode
 */

/**
 * Where input reaches an element. `at` is in the visual viewport; `offset`
 * counts from where WebDriver puts the handed element's centre.
 * @typedef {{at: Point, offset: Point, view: View}} Aim
 */

/**
 * `kind` is the control that the caller insists on. A secret's value is never sent to a script.
 * `appends` says that the driver's keys ignore the selection, so the first must find the field empty.
 * @typedef {{value: string, values?: string[], kind?: string, secret?: boolean, insert?: boolean, appends?: boolean}} FieldArgs
 */

/**
 * `input` is what the control still needs: "keys", "click", "script" or nothing.
 * @typedef {{ref: string, kind: string, input?: string, expect?: string, aim?: Aim, type?: string, covered?: boolean}} FieldPlan
 */

/** @typedef {{key: string, shiftKey?: boolean, ctrlKey?: boolean, altKey?: boolean, metaKey?: boolean}} Chord */

/**
 * A line of an outline. A pass adds one of the last three fields to the lines; `texts` has the nodes of each line of text.
 * @typedef {[depth: number, role: string, name: string, ref: string, states?: string, value?: string, shown?: string, paragraph?: number, href?: string]} Line
 * @typedef {(lines: Line[], texts: Map<Line, Node[]>) => void} OutlinePass
 */

/**
 * The functions that are sent only to a page that needs them.
 * @typedef {typeof import("./operations/explain.js") & typeof import("./operations/match-chain.js") & typeof import("./operations/match-name.js") &
 *   typeof import("./operations/odd-fields.js") & typeof import("./operations/odd-shapes.js") & typeof import("./operations/conditions.js") &
 *   typeof import("./operations/outline-parts.js") & typeof import("./operations/outline-screen.js") &
 *   typeof import("./operations/obstacles.js")} Rare
 */

/**
 * One condition of a wait. `want` is its text, number or pattern.
 * @typedef {{kind: string, name?: string, want: string, not?: boolean, names?: [string, string][]}} Check
 */
