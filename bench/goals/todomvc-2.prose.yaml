name: todomvc 2
url: ${APP_URL}/
disposable: true
goals:
  - name: An item is edited
    do: |
      Add "Call mum", then edit it to read "Call dad". (Needs a double click.)
