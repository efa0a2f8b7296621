name: mailpit 3
url: ${APP_URL}/
disposable: true
goals:
  - name: The newsletters are deleted
    do: |
      Enter "Newsletter" into "Search mailbox"
      Press Enter
      Click "Delete all"
      Click "Delete" in the dialog
    expect:
      - '"1-3 of 3" is visible'
      - '"Invoice 1042" is visible'
