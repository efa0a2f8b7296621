name: mailpit 1
url: ${APP_URL}/
disposable: true
goals:
  - name: One email is deleted
    do: |
      Enter "Invoice 1042" into "Search mailbox"
      Press Enter
      Click the "Invoice 1042" email
      Click "Delete"
    expect:
      - '"No results for Invoice 1042" is visible'
