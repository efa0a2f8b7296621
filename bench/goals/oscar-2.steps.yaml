name: oscar 2
url: ${APP_URL}/catalogue/
disposable: true
goals:
  - name: A new customer fills a cart
    do: |
      Click "Login or register"
      Enter "erin@example.test" into "Email address" in the "Register" form
      Enter "Blue-Tiger-77" into "Password" in the "Register" form
      Enter "Blue-Tiger-77" into "Confirm password"
      Click the "Register" button
      Click "Browse store"
      Click "All products"
      Click "Dracula"
      Click "Add to cart"
      Click "View cart"
      Enter "3" into "Quantity"
      Click "Update"
    expect:
      - The order total is £19.50
