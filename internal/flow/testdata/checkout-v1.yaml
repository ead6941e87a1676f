version: 1
name: Checkout
vars: {base: "http://localhost:3000", quantity: 2}
steps:
  - include: {file: login-v1.yaml, vars: {email: grace@example.test}}
  - open: ${base}/cart
  - click: {name: Menu, optional: true}
  - click: {role: button, name: Delete, within: {role: row, has_text: Bread}}
  - click: {name: One more, count: "${quantity}"}
  - fill: {name: Postcode, value: 007}
  - select: {name: Country, value: no}
  - press: Enter
  - click: Pay   # a remark
  - tool: browser_dialog
    arguments: {operation: accept, text: 2024-03-04}
  - expect: Tusen takk, Åse
  - expect: {selector: "#total", text_is: $12.50}
    id: total
  - back
