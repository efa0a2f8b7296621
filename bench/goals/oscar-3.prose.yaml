name: oscar 3
url: ${APP_URL}/catalogue/
disposable: true
goals:
  - name: A book is restocked
    do: |
      Log in as admin@example.test / qa-pass-123 and, in the dashboard, restock Emma to 15 copies at 5.95.
