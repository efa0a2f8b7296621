name: todomvc 3
url: ${APP_URL}/
disposable: true
goals:
  - name: Completed items are cleared
    do: |
      Add "A", "B" and "C", complete A and C, and clear the completed items.
