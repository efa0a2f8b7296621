name: oscar 3
url: ${APP_URL}/catalogue/
disposable: true
goals:
  - name: A book is restocked
    do: |
      Click "Login or register"
      Enter "admin@example.test" into "Email address" in the "Log In" form
      Enter "qa-pass-123" into "Password" in the "Log In" form
      Click the "Log In" button
      Click "Catalog"
      Click "Products"
      Click "Emma"
      Click "Stock and pricing"
      Enter "15" into "Num in stock" in the "Warehouse" row
      Enter "5.95" into "Price" in the "Warehouse" row
      Click "Save"
    expect:
      - '"Updated product" is visible'
