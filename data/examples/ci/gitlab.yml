# Copy to .gitlab-ci.yml. It expects the export in design/, and the address of the package that
# `./run packages` built in the CI variable MILLRACE_DEB_URL.
millrace:
  image: debian:12
  rules:
    - if: $CI_PIPELINE_SOURCE == "merge_request_event"
  variables:
    GIT_DEPTH: "0"
  before_script:
    - apt-get update
    - apt-get install -y --no-install-recommends ca-certificates curl git
    - curl -fsSL -o /tmp/millrace.deb "$MILLRACE_DEB_URL"
    - apt-get install -y --no-install-recommends /tmp/millrace.deb
    - git config --global --add safe.directory "$CI_PROJECT_DIR"
  script:
    # Differences are exit status 1 too. Only a failure leaves the report empty.
    - millrace diff "$CI_MERGE_REQUEST_DIFF_BASE_SHA" design --format markdown > review.md || test -s review.md
    - millrace -r design check --offline
    - millrace -r design test --junit tests.xml
  artifacts:
    when: always
    expose_as: Millrace review
    paths:
      - review.md
    reports:
      junit: tests.xml
