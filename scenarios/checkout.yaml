# yaml-language-server: $schema=schema.json
name: Checkout
url: http://127.0.0.1:${LAB_PORT:-3000}
serve: qa lab --port ${LAB_PORT:-3000}
data:
  Email: demo@local.test
secrets:
  Password: ${LAB_PASSWORD:-demo123}
setup: Sign in
goals:
  - name: The cheapest monitor reaches checkout
    do: |
      Look for monitors under 350 EUR.
      Add the cheapest one to the cart and go to checkout.
      Enter the delivery details:
      Name: Test Customer
      City: Testville
      Address: 1 Example Road
    expect:
      - The total is 299 EUR
    ask:
      - Which product is in the cart?
      - What is its price?
      - What is the cart's total?
      - Was the form filled?
guardrails:
  - Do not click "Place order"
