name: oscar 2
url: ${APP_URL}/catalogue/
disposable: true
goals:
  - name: A new customer fills a cart
    do: |
      Register as erin@example.test with password Blue-Tiger-77 and put three copies of Dracula in the cart.
