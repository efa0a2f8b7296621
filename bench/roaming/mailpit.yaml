name: mailpit
url: ${APP_URL}/
reset: curl -fsS --noproxy 127.0.0.1 -X POST ${RESET_URL}
disposable: true
explore: 60s
