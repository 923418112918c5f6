# A GitLab job. Copied to .gitlab-ci.yml of this repository or a fork, it runs as it stands.
# docs/guides/ci.md shows the three lines to change for a project of your own.
pqboard:
  image: python:3.13
  before_script:
    - apt-get update && apt-get install -y gcc-arm-none-eabi
    - pip install .
  script:
    - make -C examples/keystore fixed
    - pqboard check examples/keystore/target.toml --seed 1 --json results.json --junit junit.xml
  artifacts:
    when: always
    paths: [results.json]
    reports:
      junit: junit.xml
