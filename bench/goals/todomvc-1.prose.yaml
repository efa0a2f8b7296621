name: todomvc 1
url: ${APP_URL}/
disposable: true
goals:
  - name: An item is completed
    do: |
      Add "Buy milk" and "Walk dog", then mark "Buy milk" as done.
