core_tests += {
  'run-workspace': files('test-workspace.c'),
  'run-footprint': files('test-footprint.c'),
  'run-hash-pile': files('test-hash-pile.c'),
  'run-history': files('test-history.c'),
  'run-workflow': files('test-workflow.c'),
  'run-net': files('test-net.c'),
  'run-navigator': files('test-navigator.c'),
  'run-operator': files('test-operator.c'),
  'run-path-picks': files('test-path-picks.c'),
  'run-query-engine': files('test-query-engine.c'),
  'run-write-through': files('test-write-through.c'),
  'run-shipping': files('test-shipping.c'),
  'run-schedule': files('test-schedule.c'),
  'run-streams': files('test-streams.c'),
  'run-cost': files('test-cost.c'),
  'run-faults': files('mr-test-faults.c', 'test-faults.c'),
  'run-property': files(
    '../model/mr-test-design.c',
    'property/mr-case.c',
    'property/mr-grammar-rules.c',
    'property/mr-grammar.c',
    'property/mr-trial.c',
    'property/mr-twin.c',
    'property/test-property.c',
  ),
  'run-scatter': files(
    '../model/mr-test-design.c',
    'property/mr-grammar-rules.c',
    'property/mr-grammar.c',
    'property/test-scatter.c',
  ),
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
