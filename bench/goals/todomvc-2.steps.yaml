name: todomvc 2
url: ${APP_URL}/
disposable: true
goals:
  - name: An item is edited
    do: |
      Enter "Call mum" into "What needs to be done?"
      Press Enter
      Double-click "Call mum"
      Enter "Call dad"
      Press Enter
    expect:
      - '"Call dad" is visible'
      - '"Call mum" is not visible'
