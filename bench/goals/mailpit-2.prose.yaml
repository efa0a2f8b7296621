name: mailpit 2
url: ${APP_URL}/
disposable: true
goals:
  - name: An email is tagged
    do: |
      Open the "Lunch on Friday?" email and tag it personal.
