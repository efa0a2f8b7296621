name: oscar 1
url: ${APP_URL}/catalogue/
disposable: true
goals:
  - name: A customer orders a book
    do: |
      Log in as customer@example.test / qa-pass-123 and order one copy of Moby Dick, shipped to Jane Doe, 1 High Street, London, N1 9GU, United Kingdom.
