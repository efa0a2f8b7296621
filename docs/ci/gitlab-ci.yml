# Set the variables QA_REPOSITORY, to qa's Git address, and APP_PASSWORD.
stages: [build, explore, report]

default:
  image: rust:1.100-trixie

qa-build:
  stage: build
  script:
    - cargo install --locked --root . --git "$QA_REPOSITORY"
  artifacts:
    paths: [bin/qa]

qa-explore:
  stage: explore
  parallel: 4
  script:
    - apt-get update -qq && apt-get install -qq -y chromium-headless-shell fonts-liberation
    - bin/qa explore scenarios --shard "$CI_NODE_INDEX/$CI_NODE_TOTAL" --out "shard-$CI_NODE_INDEX"
  artifacts:
    when: always
    paths: [shard-*]

qa-report:
  stage: report
  when: always
  script:
    - bin/qa report shard-* --out qa-out
  artifacts:
    when: always
    paths: [qa-out]
    reports:
      junit: qa-out/junit.xml
