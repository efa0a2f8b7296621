# yaml-language-server: $schema=schema.json
# Roams the lab and looks for bugs. To give it one to find:
#   LAB_FLAGS="--bug checkout-validates-only-name" qa explore scenarios/exploratory.yaml
name: Exploratory
url: http://127.0.0.1:${LAB_PORT:-3000}
serve: qa lab --port ${LAB_PORT:-3000} ${LAB_FLAGS:-}
reset: qa lab --reset --port ${LAB_PORT:-3000}
disposable: true
data:
  Email: demo@local.test
secrets:
  Password: ${LAB_PASSWORD:-demo123}
setup: Sign in
explore: 60s
areas: [Invalid sign-in handling, Product search filtering, Empty-cart behaviour, Checkout validation]
