name: oscar
url: ${APP_URL}/catalogue/
reset: curl -fsS --noproxy 127.0.0.1 -X POST ${RESET_URL}
disposable: true
data:
  Email: customer@example.test
secrets:
  Password: ${APP_PASSWORD}
setup: Sign in
explore: 60s
