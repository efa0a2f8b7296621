name: todomvc 3
url: ${APP_URL}/
disposable: true
goals:
  - name: Completed items are cleared
    do: |
      Enter "A" into "What needs to be done?"
      Press Enter
      Enter "B" into "What needs to be done?"
      Press Enter
      Enter "C" into "What needs to be done?"
      Press Enter
      Check the checkbox next to "A"
      Check the checkbox next to "C"
      Click "Clear completed"
    expect:
      - '"1 item left" is visible'
      - '"Clear completed" is not visible'
