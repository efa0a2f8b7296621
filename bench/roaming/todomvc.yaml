name: todomvc
url: ${APP_URL}/examples/react/
disposable: true
explore: 60s
