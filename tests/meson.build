test_environment = environment({
  'G_DEBUG': 'fatal-criticals',
  'G_SLICE': 'always-malloc',
  'G_TEST_SRCDIR': meson.current_source_dir(),
  'G_TEST_BUILDDIR': meson.current_build_dir(),
  'LC_ALL': 'C.UTF-8',
})

subdir('support')

# Test name -> its sources.
core_tests = {}
foreach area : ['base', 'sql', 'model', 'edit', 'store', 'km', 'drivers', 'plan', 'run']
  subdir(area)
endforeach

foreach name, sources : core_tests
  test(
    name,
    executable('test-' + name, sources, dependencies: test_support),
    env: test_environment,
    protocol: 'tap',
    suite: 'core',
    timeout: 300,
  )
endforeach
