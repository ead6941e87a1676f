vars: {base: "http://localhost:8080"}
steps:
  - open: ${base}/shop/
  - expect: Your cart is empty.
