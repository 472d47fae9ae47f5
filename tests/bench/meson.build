bench_programs = programs
if build_designer
  bench_programs += executable('bench-canvas', 'bench-canvas.c', dependencies: [ui, test_support])
  bench_programs += executable('bench-pages', 'bench-pages.c', dependencies: ui)
endif
if 'rabbitmq' in driver_libraries
  bench_programs += executable(
    'bench-amqp',
    'bench-amqp.c',
    dependencies: [
      dependency('glib-2.0', include_type: 'system'),
      dependency('libxml-2.0', include_type: 'system'),
      dependency('sqlite3', include_type: 'system'),
      driver_libraries['rabbitmq'],
    ],
  )
endif

# What `./run bench` builds.
alias_target('bench-programs', bench_programs)
