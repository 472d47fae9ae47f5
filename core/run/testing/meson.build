core_sources += files(
  'mr-fixture-rows.c',
  'mr-fixture.c',
  'mr-row-match.c',
  'mr-test-report.c',
  'mr-test-sample.c',
  'mr-tests.c',
)
