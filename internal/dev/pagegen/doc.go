// Package pagegen has only tests. They click on pages that a seeded generator
// composes of a target, wrappers and a disturbance, and hold each click to one
// rule: success means that the target was activated exactly once, a failure as
// "not sent" means that it was not, and nothing else is ever activated.
//
// A page on which a person's click would surely work must not be refused either.
package pagegen
