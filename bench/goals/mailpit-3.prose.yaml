name: mailpit 3
url: ${APP_URL}/
disposable: true
goals:
  - name: The newsletters are deleted
    do: |
      Delete all the newsletters but keep every other email.
