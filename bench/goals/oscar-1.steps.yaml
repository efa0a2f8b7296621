name: oscar 1
url: ${APP_URL}/catalogue/
disposable: true
goals:
  - name: A customer orders a book
    do: |
      Click "Login or register"
      Enter "customer@example.test" into "Email address" in the "Log In" form
      Enter "qa-pass-123" into "Password" in the "Log In" form
      Click the "Log In" button
      Click "Browse store"
      Click "All products"
      Click "Moby Dick"
      Click "Add to cart"
      Click "Checkout now"
      Enter "Jane" into "First name"
      Enter "Doe" into "Last name"
      Enter "1 High Street" into "First line of address"
      Enter "London" into "City"
      Enter "N1 9GU" into "Post/Zip-code"
      Select "United Kingdom" from "Country"
      Click "Continue"
      Click "Continue"
      Click "Place order"
    expect:
      - '"Your order has been placed" is visible'
