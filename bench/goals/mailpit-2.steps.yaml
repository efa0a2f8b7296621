name: mailpit 2
url: ${APP_URL}/
disposable: true
goals:
  - name: An email is tagged
    do: |
      Click the "Lunch on Friday?" email
      Enter "personal" into "Tags"
      Press Enter
      Click "Return to inbox"
    expect:
      - The "personal" link is visible
