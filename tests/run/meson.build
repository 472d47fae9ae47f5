core_tests += {
  'run-workspace': files('test-workspace.c'),
  'run-history': files('test-history.c'),
  'run-streams': files('test-streams.c'),
}

if libpq.found()
  test(
    'run-select',
    executable('test-run-select', files('test-select.c'), dependencies: [test_support, libpq]),
    env: test_environment,
    protocol: 'tap',
    suite: 'core',
    timeout: 300,
  )
endif
