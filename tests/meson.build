test_environment = environment({
  'G_DEBUG': 'fatal-criticals',
  'G_SLICE': 'always-malloc',
  'G_TEST_SRCDIR': meson.current_source_dir(),
  'G_TEST_BUILDDIR': meson.current_build_dir(),
  'LANGUAGE': 'C',
  'LC_ALL': 'C.UTF-8',
})

subdir('support')

# Test name -> its sources.
core_tests = {}
foreach area : ['base', 'sql', 'model', 'edit', 'store', 'km', 'drivers', 'plan', 'run', 'fuzz']
  subdir(area)
endforeach

foreach name, sources : core_tests
  test(
    name,
    executable('test-' + name, sources, dependencies: test_support, override_options: ['optimization=0']),
    env: test_environment,
    protocol: 'tap',
    suite: 'core',
    # Under the sanitizers, this one takes as long as all the others.
    priority: name == 'run-faults' ? 1 : 0,
    timeout: 300,
  )
endforeach

# Debian's own Python, whose sqlite3 module uses the same SQLite as Millrace.
python = find_program('/usr/bin/python3', 'python3', required: false, disabler: true)
python_environment = test_environment
python_environment.set('MILLRACE', millrace.full_path())
python_environment.set('PYTHONPATH', meson.current_source_dir() / 'support')
python_environment.set('PYTHONDONTWRITEBYTECODE', '1')

# Test name, which starts with its suite -> its script.
python_tests = {}
subdir('bench')
subdir('cli')
subdir('cluster')
subdir('project')
subdir('threads')
if build_designer
  python_environment.set('MILLRACE_DESIGNER', designer.full_path())
  subdir('ui')
endif

foreach name, script : python_tests
  test(
    name,
    python,
    args: script,
    depends: name.startswith('ui-') ? programs : [millrace, sqlite_extension, catalogs],
    env: python_environment,
    protocol: 'tap',
    suite: name.split('-')[0],
    timeout: 600,
  )
endforeach
