name: todomvc 1
url: ${APP_URL}/
disposable: true
goals:
  - name: An item is completed
    do: |
      Enter "Buy milk" into "What needs to be done?"
      Press Enter
      Enter "Walk dog" into "What needs to be done?"
      Press Enter
      Check the checkbox next to "Buy milk"
    expect:
      - '"1 item left" is visible'
