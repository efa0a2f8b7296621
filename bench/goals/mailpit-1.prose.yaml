name: mailpit 1
url: ${APP_URL}/
disposable: true
goals:
  - name: One email is deleted
    do: |
      Find the email "Invoice 1042" and delete it, leaving the rest.
