name: gitea
url: ${APP_URL}/user/login
reset: curl -fsS --noproxy 127.0.0.1 -X POST ${RESET_URL}
disposable: true
data:
  Username: alice
secrets:
  Password: ${APP_PASSWORD}
setup: Sign in
explore: 60s
